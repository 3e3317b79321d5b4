fixture: site-manneback

A cluster without a runtime refuses a container, rather than run the job outside it.

  $ . "$REPOSITORY/tests/e2e/node.sh"; . "$REPOSITORY/tests/e2e/image.sh"; eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh")"
  $ mpicc.mpich -o allreduce "$REPOSITORY/tests/clients/allreduce.c"; make_image image ./allreduce; image=--container-image=$PWD/image
  $ sbatch $image --wrap true
  sbatch: error: Batch job submission failed: Invalid container specification: slurm.conf names no ContainerRuntime
  [1]
  $ configure '$a ContainerRuntime=/usr/sbin/runc'

A task runs in the image, where runc shows its user as root. It has the mounts that it has asked for, and the job's scratch space.

  $ mkdir data; echo figures > data/file; chmod -R a+rwX data
  $ as_user wefta srun $image --container-mounts=data:/opt/new/data:ro --container-workdir=/opt/new/data sh -c 'id -un; cat /etc/marker file; touch $TMPDIR/made && echo $TMPDIR; touch file /usr/bin/mine 2>&1 | grep -c Read-only'
  root
  inside
  figures
  /scratch
  2
  $ as_user wefta srun $image --container-remap-root sh -c 'id -u; exit 7' 2>/dev/null
  0
  [7]

The job's limit on memory holds inside.

  $ as_user wefta srun -J greedy --mem=50M $image sh -c 'x=xxxxxxxx; while :; do x=$x$x; done' &>/dev/null; wait_output 'sacct -nPX -a --name greedy -o State' OUT_OF_MEMORY

A script runs in its job's container, and a step may name an earlier step's. A bundle gives its own variables.

  $ as_user wefta sbatch -Q -W -o out $image --wrap 'cat /etc/marker'; cat out
  inside
  $ as_user wefta salloc -Q sh -c "srun $image --container-name=mine sh -c exit; srun --container-name=mine cat /etc/marker; srun --container-name=other true" 2>&1 | cut -d: -f1,4-
  inside
  srun: Invalid container specification: no earlier step of the job has given the name 'other' to an image
  $ as_user wefta SRUN_CONTAINER_ID=named srun $image sh -c 'echo $SLURM_CONTAINER_ID'
  named
  $ mkdir bundle; echo '{"root": {"path": "../image"}, "process": {"env": ["A=image", "B=image"]}}' > bundle/config.json
  $ A=host B=host C=host as_user wefta srun --container=bundle --container-env=B sh -c 'echo $A $B $C'
  image host host

The ranks of two nodes are one MPI job.

  $ as_user wefta srun -p cp3 -N2 --ntasks-per-node=2 $image allreduce | cut -d' ' -f3,4,7 | uniq -c | xargs
  4 of 4 30

A job's own Apptainer is told of the scratch space. Nothing is left behind.

  $ APPTAINER_BIND=/data srun printenv APPTAINER_BIND; wait_output leftovers ''
  /data,/scratch
