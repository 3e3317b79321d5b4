fixture: current-gpu

A trigger for --fail fires for a node that is set to FAIL, and not for one that is only drained.

  $ printf '#!/bin/sh\necho "$1" >> %s/failed\n' "$PWD" > tell; chmod +x tell
  $ strigger --set --node --fail --program="$PWD/tell"; strigger --get -N | awk '{print $4}'
  fail
  $ scontrol update NodeName=g1 State=DRAIN Reason=test; scontrol update NodeName=g2 State=FAIL Reason=test
  $ wait_for 'test -s failed'; cat failed
  g2
