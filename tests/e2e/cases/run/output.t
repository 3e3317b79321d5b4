fixture: tiny

A missing folder is made, as the user.

  $ as_user wefta sbatch -Q -W -o 'new/dir/%x.out' --wrap 'echo made'; cat new/dir/wrap.out; stat -c %U new new/dir
  made
  wefta
  wefta

Failing that, the reason gives the path and the error. A link does not lead where the user may not go.

  $ mkdir closed; j=$(as_user wefta sbatch --parsable -W -o closed/sub/out --wrap true); squeue -h -t all -j $j -o '%T %r' | mask PWD
  FAILED JobLaunchFailure, cannot make the folder for <PWD>/closed/sub/out: <PWD>/closed/sub: Permission denied
  $ echo precious > closed/file; as_user wefta ln -s closed/file link; as_user wefta sbatch -Q -W -o link --wrap 'echo mine'; cat closed/file
  precious

A missing interpreter or working directory is named in the log.

  $ printf '#!/no/such/shell\n' > job.sh; batch job.sh
  weft: error: cannot run #!/no/such/shell: No such file or directory
  $ batch -D /no/such/place --wrap pwd
  weft: error: cannot enter /no/such/place: No such file or directory; going to /tmp instead
  /tmp

Input may come from a file, and output may be appended.

  $ echo first | tee in > log; sbatch -Q -W -i in -o log --open-mode=append --wrap 'tr a-z A-Z'; cat log
  first
  FIRST
