# Puts Weft's sbatch, squeue and the rest first, with their manual pages and completion. Source it, or
# link to it from /etc/profile.d. Slurm's own files are left as they are.
#
# A job that Slurm runs must keep Slurm's srun, even if it starts a login shell. Such a job's
# SLURM_CONF has no socket of Weft's beside it.
if [ -n "${SLURM_JOB_ID-}" ] && [ -n "${SLURM_CONF-}" ] && [ ! -e "${SLURM_CONF%/*}/weft.sock" ]; then
    return
fi
case $PATH in
@CMAKE_INSTALL_PREFIX@/lib/weft/bin:*) ;;
*) export PATH="@CMAKE_INSTALL_PREFIX@/lib/weft/bin:$PATH" ;;
esac
case :$PATH: in
*:@CMAKE_INSTALL_PREFIX@/bin:*) ;;
*) PATH="$PATH:@CMAKE_INSTALL_PREFIX@/bin" ;;
esac
if [ -n "${BASH_VERSION-}" ]; then
    . "@CMAKE_INSTALL_PREFIX@/lib/weft/share/completion.bash"
elif [ -n "${ZSH_VERSION-}" ] && command -v compdef >/dev/null; then
    . "@CMAKE_INSTALL_PREFIX@/lib/weft/share/completion.zsh"
fi
