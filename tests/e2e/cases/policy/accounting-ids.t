fixture: current-accounting

  $ show() { sacctmgr -nP show "$@" | xargs; }
  $ admin add account old,lab; enrol lab wefta; admin add qos gone,fast; admin modify user wefta set QOS+=fast
  $ show assoc format=id,account,user; show qos format=id,name
  1|root| 2|root|root 4|lab| 5|lab|wefta 3|old|
  1|normal 2|gone 3|fast

An id outlasts the deletion of others and a restart, and only its own entity ever gets it again.

  $ admin delete account old; admin delete qos gone; kill $(cat "$WEFT_DIR/pids/weftctld"); wait_for "! kill -0 $(cat "$WEFT_DIR/pids/weftctld")"; weft up --dir "$WEFT_DIR" >/dev/null; admin add account new; admin add account old
  $ show assoc format=id,account,user; show qos format=id,name; show assoc user=wefta format=qosraw
  1|root| 2|root|root 4|lab| 5|lab|wefta 6|new| 3|old|
  1|normal 3|fast
  1,3

A job has the ids of its association and QOS.

  $ j=$(sleeper_as wefta -q fast); other=$(sleeper); wait_state $j RUNNING; squeue -h -j $j -O AssocID | xargs
  5
  $ scancel $j $other; wait_recorded $j $other; sacct -anP -x 5,77 -o JobID,AssocID,QOSRAW | mask j
  <j>|5|3
  <j>.batch|5|

Listings can be narrowed by id, and those of TRES by type.

  $ show assoc id=5,6 format=account,user; show qos id=3 format=name; show assoc parent=root format=account; show tres type=mem,node; show tres id=1
  lab|wefta new|
  fast
  lab new old
  mem||2 node||4
  cpu||1
