fixture: manneback

A bare srun has the job's CPUs for each task. That default gives way to a step with more tasks.

  $ batch -c2 --wrap 'srun printenv SLURM_CPUS_PER_TASK SLURM_CPUS_ON_NODE | xargs; srun -n2 printenv SLURM_CPUS_PER_TASK | xargs'
  2 2
  1 1

Each step has the GPUs that it asks for, and each task its own share.

  $ job=$(sleeper -p gpu -n4 --gres=gpu:4 --mem=1G); step() { srun --jobid=$job "$@"; }
  $ step -l -n2 --gpus-per-task=2 printenv CUDA_VISIBLE_DEVICES | sort
  0: 0,1
  1: 2,3
  $ step --exact -n1 --gpus=1 --mem=600 sh -c 'touch first; await go' & await first
  $ step --exact -n1 --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES; step --exact -n1 --gres=none printenv CUDA_VISIBLE_DEVICES | wc -c
  1,2
  1
  $ step --exact -n1 --mem=600 -I true
  srun: error: Unable to create step for job 70002: Requested nodes are busy* (glob)
  [1]
  $ touch go; wait

A step that can never fit is refused with the numbers.

  $ step -n5 true; step -N2 true; step --mem=2G true; step --gres=gpu:5 true; step -w mb-sky01 true
  *More processors requested than permitted: the step needs 5 tasks of 1 CPU on at most 1 node, but there is room for only 4 in the job's 4 CPUs (glob)
  *the step asks for 2 nodes, but the job has 1 that the step may use (glob)
  *the step needs 2G on mb-gpu03, but the job has 1G (glob)
  *the step needs 5 GPUs on mb-gpu03, but the job has 4 that the step may use (glob)
  *mb-sky01 is excluded, or is not among the job's nodes, mb-gpu03 (glob)
  [1]

A missing program is named, with its node.

  $ step -n1 no-such-program
  weft: error: mb-gpu03: cannot run no-such-program: No such file or directory
  srun: error: mb-gpu03: task 0: Exited with exit code 2
  [2]

  $ step -n1 /etc/passwd
  weft: error: mb-gpu03: cannot run /etc/passwd: Permission denied
  srun: error: mb-gpu03: task 0: Exited with exit code 13
  [13]

A step is held to its own memory, and to the job's.

  $ hog() { step -n1 $1 python3 -c "x = bytearray(b'x') * ($2 << 20)" 2>&1 | grep -o 'the .* limit of .*'; }; hog --mem=50 100; hog '' 1200
  the step reached its memory limit of 50M
  the job reached its memory limit of 1G
