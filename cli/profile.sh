# Puts Weft's sbatch, squeue and the rest first, with their manual pages and completion. Source it, or
# link to it from /etc/profile.d. Slurm's own files are left as they are.
case $PATH in
@CMAKE_INSTALL_PREFIX@/lib/weft/bin:*) ;;
*) export PATH="@CMAKE_INSTALL_PREFIX@/lib/weft/bin:$PATH" ;;
esac
if [ -n "${BASH_VERSION-}" ]; then
    . "@CMAKE_INSTALL_PREFIX@/lib/weft/share/completion.bash"
elif [ -n "${ZSH_VERSION-}" ] && command -v compdef >/dev/null; then
    . "@CMAKE_INSTALL_PREFIX@/lib/weft/share/completion.zsh"
fi
