fixture: current-site-rest

  $ admin add account lab; enrol lab wefta; . "$SCRATCH/fixture/rest.sh"; serve_socket
  $ job() { echo '{"current_working_directory": "'$PWD'", "environment": ["PATH='$PATH'"], "hold": true'"${1:+, $1}}"; }
  $ submit() { post /slurm/v0.0.44/job/submit '{"script": "#!/bin/sh\ntrue", '"$1}"; }

A description's keys become sbatch's options, and an update's become those of scontrol.

  $ j=$(submit '"job": '"$(job '"partition": "gpu", "tres_per_job": "gres/gpu:2", "memory_per_node": {"set": true, "number": 700}, "time_limit": 20, "time_minimum": 5, "tasks": 2, "deadline": 0, "network": ""')" | pick job_id)
  $ scontrol show job $j | fields TresPerJob MinMemoryNode TimeLimit TimeMin NumTasks
  TresPerJob=gres/gpu:2 MinMemoryNode=700M TimeLimit=00:20:00 TimeMin=00:05:00 NumTasks=2
  $ post /slurm/v0.0.44/job/$j '{"name": "renamed", "hold": false}' | pick errors; wait_state $j COMPLETED; sacct -nPX -j $j -o JobName
  []
  renamed
  $ j=$(submit '"jobs": ['"$(job '"tasks": 2'), $(job '"tasks": 1')]" | pick job_id); squeue -h -j $j -o '%i %C' | mask j
  <j>+0 2
  <j>+1 1

What Weft would not honour is refused with its name. No value makes the server read a file.

  $ for key in '"burst_buffer": "x"' '"partiton": "main"' '"required_nodes": ["/etc/hostname"]' '"tasks": "many"'; do submit '"job": '"$(job "$key")" | pick 'errors[0]["description"]'; done
  the key 'burst_buffer' is not supported
  the key 'partiton' is not supported; did you mean partition?
  required_nodes: a node's name has no slash
  tasks: 'many' * (glob)
  $ rest '/slurmdb/v0.0.44/jobs?user=wefta' | pick 'errors[0]["description"]'
  the parameter 'user' is not supported; did you mean users?

A tool may double a slash.

  $ status //slurm/v0.0.42/ping/
  200

Bodies and their nesting are capped, and clients that never finish their requests keep nobody out.

  $ post /slurm/v0.0.44/job/submit "$(printf '[%.0s' {1..5000})" | pick 'errors[0]["description"]'
  the body nests more than 16 levels deep
  $ head -c 9000000 /dev/zero > large; status /slurm/v0.0.44/job/submit --data-binary @large; status /slurm/v0.0.44/job/submit -H 'Transfer-Encoding: chunked' -d '{}'
  413
  411
  $ python3 -c 'import socket, time
  > idle = [socket.socket(socket.AF_UNIX) for _ in range(400)]
  > for each in idle: each.connect("rest.sock")
  > open("idle", "w"); time.sleep(100)' & await idle; status /slurm/v0.0.44/ping
  200

Every answer has exactly the keys and the types that the OpenAPI document gives it.

  $ r=$(sleeper_as wefta -p gpu --gres=gpu:1); wait_state $r RUNNING; scontrol create reservation ReservationName=r StartTime=now Duration=9 Users=root Nodes=n3 >/dev/null
  $ cat > check.py <<'END'
  > import json, subprocess
  > def get(path): return json.loads(subprocess.check_output(["curl", "-qsS", "--unix-socket", "rest.sock", "http://localhost" + path]))
  > api = get("/openapi/v3")
  > kinds = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
  > def check(value, schema, where):
  >     if "$ref" in schema: schema = api["components"]["schemas"][schema["$ref"].split("/")[-1]]
  >     if value is None: return
  >     assert type(value) is kinds[schema["type"]], where
  >     if type(value) is dict and "properties" in schema:
  >         assert set(value) == set(schema["properties"]), where
  >         for key in schema["properties"]: check(value[key], schema["properties"][key], f"{where} {key}")
  >     for item in value if type(value) is list else []: check(item, schema["items"], where)
  > paths = [path for path, methods in api["paths"].items() if "get" in methods and "{" not in path and "reconfigure" not in path]
  > for path in paths: check(get(path), api["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"], path)
  > print(len(paths))
  > END
  $ as_user wefta /usr/bin/python3 check.py
  90

A port without a host is on the loopback interface, and may speak TLS.

  $ openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 2>/dev/null
  $ port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  $ slurmrestd --tls-certificate cert --tls-key key $port &>tls.log &
  $ client=(curl --cacert cert) base=https://127.0.0.1:$port; wait_for 'rest /openapi'; ss -Hltn sport = $port | awk '{print $4}' | mask port
  127.0.0.1:<port>
  $ TOKEN=$(scontrol token | cut -d= -f2) rest /slurm/v0.0.43/ping | pick 'pings[0]["responding"]'
  True
  $ slurmrestd --tls-certificate cert --tls-key missing 1
  slurmrestd: error: cannot use the certificate cert with the key missing: * (glob)
  [1]

Root may start it with a config of its choice, and it becomes another user once it listens.

  $ port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  $ conf=$SLURM_CONF; SLURM_CONF=/nowhere slurmrestd -f $conf -u wefta -g weftb -t 1 --max-connections 8 $port &>dropped.log & server=$!
  $ client=(curl) base=http://127.0.0.1:$port TOKEN=$(scontrol token | cut -d= -f2); wait_for 'rest /openapi'; ps -o user=,group= -p $server | xargs
  wefta weftb
  $ (for n in 1 2 3 4; do status /slurm/v0.0.43/nodes & done; wait) | xargs
  200 200 200 200
  $ slurmrestd -g weftb unix:$PWD/other.sock
  slurmrestd: error: -g needs -u
  [1]
