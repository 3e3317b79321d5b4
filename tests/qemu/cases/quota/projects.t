fixture: site-garrawarla

Where the file system has project quotas, they hold a job to its size, and no loop image is made.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ PATH+=:/usr/sbin; truncate -s 400M xfs.disk ext4.disk; mkdir xfs ext4
  $ mkfs.xfs -q xfs.disk; mount -o loop,prjquota xfs.disk xfs; mkfs.ext4 -q -O quota,project ext4.disk; mount -o loop,prjquota ext4.disk ext4
  $ for kind in xfs ext4; do
  >   configure "s|^ScratchDir=.*|ScratchDir=$PWD/$kind|"
  >   as_user wefta sbatch -Q -W --tmp=32m -o $kind.out --wrap 'df -h --output=fstype,size /nvmetmp | tail -1 | xargs; losetup -a | wc -l; head -c 40M /dev/zero > /nvmetmp/file; du -m /nvmetmp/file'
  >   cat $kind.out; ls $kind | grep -v lost+found
  > done
  xfs 32M
  2
  head: *No space left on device (glob)
  3[012]\s/nvmetmp/file (re)
  ext4 32M
  2
  head: *Disk quota exceeded (glob)
  3[012]\s/nvmetmp/file (re)
  [1]
  $ umount xfs ext4
