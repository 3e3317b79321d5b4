fixture: site-aura

One user's jobs together have a cap on memory.

  $ a=$(sleeper_as wefta --mem=800G); b=$(sleeper_as wefta --mem=300G); wait_reason $b QOSMaxMemoryPerUser
  $ wait_state $(sleeper_as weftb --mem=800G) RUNNING; scancel $a; wait_state $b RUNNING
