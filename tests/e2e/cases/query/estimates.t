fixture: tiny

--test-only gives the time that squeue then shows, whether that is reserved or only forecast.

  $ for _ in $(seq 20); do sleeper -N4 --exclusive -t 60; done > /dev/null
  $ told=$(sbatch --test-only -t 600 --wrap true 2>&1 | cut -d' ' -f7); j=$(sleeper -t 600)
  $ wait_output "squeue -h --start -j $j -o %S" $told; scontrol show job $j | fields StartEstimate; scontrol show job 70002 | fields StartEstimate
  StartEstimate=Forecast
  StartEstimate=Reserved
