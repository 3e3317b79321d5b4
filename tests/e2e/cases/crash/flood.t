fixture: tiny

A user who floods the controller is slowed while another calls, and still gets every answer.

  $ flood() { until [ -e enough ]; do yes ping | head -300; done | as_user wefta scontrol; }
  $ flood > answers 2>&1 & wait_for "as_user weftb squeue && grep floods '$WEFT_DIR/log/weftctld.log'"
  $ as_user weftb sbatch -Q -W -o other --wrap 'echo served'; cat other; touch enough; wait
  served
  $ grep -o 'user .* floods.*' "$WEFT_DIR/log/weftctld.log" | sed "s/$(id -u wefta)/wefta/" | uniq; uniq answers
  user wefta floods the controller, and is slowed to 100 calls a second
  Slurmctld(primary) at * is UP (glob)
