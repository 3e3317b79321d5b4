fixture: site-aura

A job gets a free MIG instance by its UUID, and can open no other.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ end_agent; with_gpus weft up > /dev/null; caps='3 147 165 166 174 200'
  $ hold() { sbatch --parsable --gres=$1 -o $2 --wrap "echo \$CUDA_VISIBLE_DEVICES \$(opens $caps); await $2-go"; }
  $ a=$(hold gpu:2g.20gb:1 a); b=$(hold gpu:2g.20gb:1 b); c=$(hold gpu:2g.20gb:1 c); d=$(hold gpu:1 d)
  $ wait_for '[ -s a -a -s b -a -s d ]'; wait_reason $c Resources; cat a b d
  MIG-00000000-0000-0000-0000-000000000002 opens nvidia1 nvidia2 nvidia3 nvidia-cap165 nvidia-cap166
  MIG-00000000-0000-0000-0000-000000000003 opens nvidia1 nvidia2 nvidia3 nvidia-cap174
  MIG-00000000-0000-0000-0000-000000000001 opens nvidia1 nvidia2 nvidia3 nvidia-cap147

Anyone can see who has what. The cores are on the socket of the card.

  $ as_user weftb weft who
  NODE  JOB  USER  CPUS     MEMORY * GPUS (glob)
  aura    1  root  128-129      8G * 2g.20gb:MIG-00000000-0000-0000-0000-000000000002 (glob)
  aura    2  root  130-131      8G * 2g.20gb:MIG-00000000-0000-0000-0000-000000000003 (glob)
  aura    4  root  132-133      8G * 3g.40gb:MIG-00000000-0000-0000-0000-000000000001 (glob)

The admin cuts the free instances anew, which renumbers those in use. They stay with their jobs.

  $ touch a-go d-go; scancel $c; wait_gone $a,$c,$d
  $ sed -i -E 's/Type=2g.20gb UUID=MIG-[0-]*2 .*/Type=1g.10gb UUID=MIG-new MultipleFiles=\/dev\/nvidia1,\/dev\/nvidia-caps\/nvidia-cap[200-201]/; /3g.40gb/d' "$WEFT_DIR/etc/gres.conf"
  $ echo 'Name=gpu Type=2g.20gb UUID=MIG-newer MultipleFiles=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap[147-148]' >> "$WEFT_DIR/etc/gres.conf"
  $ configure 's/gpu:3g.40gb:1/gpu:1g.10gb:1/'
  $ e=$(hold gpu:2g.20gb:1 e); f=$(hold gpu:1g.10gb:1 f); g=$(hold gpu:2g.20gb:1 g); wait_for '[ -s e -a -s f ]'; wait_reason $g Resources; cat e f
  MIG-newer opens nvidia1 nvidia2 nvidia3 nvidia-cap147
  MIG-new opens nvidia1 nvidia2 nvidia3 nvidia-cap200
  $ srun --jobid=$b sh -c "echo \$CUDA_VISIBLE_DEVICES \$(opens $caps)" | cmp - b; touch b-go; wait_for '[ -s g ]'; cmp b g; touch {e,f,g}-go

Work of an hour or more is nice, in every thread. Short work is not.

  $ threads='import os, threading; threading.Thread(target=lambda: print(os.nice(0))).start()'
  $ for limit in 59 60 1-0; do srun -t $limit python3 -Sc "$threads"; done; batch -t 60 --wrap nice
  0
  10
  19
  10

Memory is limited for the whole tree, and the submitter's ulimits carry over.

  $ printf '%s\n' '#!/bin/bash' 'for n in 1 2 3; do python3 -Sc "import time; x = b\"x\" * (50 << 20); time.sleep(100)" & done; wait -n' > tree
  $ wait_state $(sbatch --parsable --mem=120M tree) OUT_OF_MEMORY; (ulimit -Sn 777; batch --wrap 'ulimit -n')
  777

Temporary space is a folder of the job's own under /var/tmp. Users' folders there are neither hidden nor cleaned.

  $ own=$(mktemp -d /var/tmp/wefta-XXXXXX); echo months > $own/old; chown -R wefta $own
  $ as_user wefta sbatch -Q -W -o temporary --wrap "echo \$TMPDIR; touch \$TMPDIR/x $own/new; cat $own/old"; cat temporary
  /var/tmp/weft-*/tmp (glob)
  months
  $ ls $own | xargs; rm -r $own; ls "$(dirname "$(head -1 temporary)")"
  new old
  *No such file or directory (glob)
  [2]
