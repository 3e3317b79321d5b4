fixture: tiny

  $ printf '#!/bin/sh\necho "$3: $2" >> %s/mail\n' "$PWD" > mailer; chmod +x mailer; printf 'MailProg=%s/mailer\nMailDomain=example.org\n' "$PWD" >> "$SLURM_CONF"

MailProg is a hook, which a local cluster runs only when told to.

  $ scontrol -Q reconfigure; sbatch -Q -W --mail-type=END --wrap true; wait_for "grep 'not mailed' $WEFT_DIR/log/weftctld.log"; ls
  mailer
  slurm-70001.out
  $ weft down; weft up --hooks > /dev/null
  $ sbatch -Q -W -J '$(a) b' --mail-type=all --mail-user=ann@lab.example --wrap 'exit 3'; sbatch -Q -W --mail-type=FAIL --wrap true
  $ as_user wefta sbatch -Q -W -a 1-3 --mail-type=END --wrap true; wait_output 'wc -l < mail' 3; cat mail
  ann@lab.example: Slurm Job_id=70002 Name=$(a) b Began, Queued time 00:00:0? (glob)
  ann@lab.example: Slurm Job_id=70002 Name=$(a) b Failed, Run time 00:00:0?, FAILED, ExitCode 3 (glob)
  wefta@example.org: Slurm Array Summary Job_id=70004_* (70004) Name=wrap Ended, COMPLETED

An address cannot be an option of the mail program.

  $ sbatch --mail-user=-Xfile --wrap true
  *Invalid --mail-user specification* (glob)
  [1]

An address with a control character, or with an option after a comma, reaches neither the mail program nor the log. The
subject shows the job's name escaped.

  $ printf '#!/bin/bash\nprintf "%%s\\n" "$3: $2" >> %s/mail\n' "$PWD" > mailer; : > mail
  $ for address in $'ann\e[2J@lab.example' $'ann\xe2\x80\xae@lab.example' ann,-Xfile; do sbatch -Q -W --mail-type=END --mail-user="$address" --wrap true 2> /dev/null || true; done
  $ sbatch -Q -W -J $'a\nBcc: b\xe2\x80\xae' --mail-type=END --mail-user=ann@lab.example,bob@lab.example --wrap true; wait_for 'grep bob mail'; sed 's/Job_id=[0-9]* //; s/, Run.*//' mail
  ann@lab.example,bob@lab.example: Slurm Name=a\nBcc: b\xe2\x80\xae Ended
  $ grep -c $'\e\|\xe2\x80\xae' mail "$WEFT_DIR/log/weftctld.log" | cut -d: -f2
  0
  0
