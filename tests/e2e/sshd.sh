# shellcheck shell=bash disable=SC2016,SC2119,SC2120,SC2154
# For the cases about pam_weft.so, after node.sh. The sshd has a network namespace with nothing but loopback, and a
# mount namespace with its own /etc/pam.d, /etc/passwd and /run. `./dev test` unpacks it, and does not install it.

openssh=$REPOSITORY/build/openssh
site=$SCRATCH/ssh
mkdir -p "$site/pam.d"

# pam_options [OPTION]...: the module's options for the next logins, in the stages that $stages lists.
pam_options() {
    local stage
    {
        printf '%s required pam_permit.so\n' auth account session
        for stage in ${stages:-account}; do echo "$stage required $programs/pam_weft.so spool=$WEFT_DIR/spool $*"; done
    } >"$site/pam.d/sshd"
}

# start_sshd [WRAPPER...]
start_sshd() {
    local key helper
    for key in host user; do ssh-keygen -q -t ed25519 -N '' -f "$site/$key"; done
    echo "127.0.0.1 $(cat "$site/host.pub")" >"$site/known"
    getent passwd root wefta weftb | awk -F: -v OFS=: -v home="$PWD" '{$6 = home; $7 = "/bin/sh"; print}' >"$site/passwd"
    echo 'sshd:x:65534:65534::/run/sshd:/usr/sbin/nologin' >>"$site/passwd"
    printf '%s\n' 'ListenAddress 127.0.0.1' "HostKey $site/host" "AuthorizedKeysFile $site/user.pub" "PidFile $site/pid" \
        'StrictModes no' 'UsePAM yes' 'UseDNS no' 'PasswordAuthentication no' 'PrintMotd no' 'PrintLastLog no' >"$site/config"
    for helper in Session Auth; do # Since OpenSSH 9.8, sshd is several programs.
        [[ ! -e $openssh/usr/lib/openssh/sshd-${helper,} ]] || echo "Sshd${helper}Path $openssh/usr/lib/openssh/sshd-${helper,}"
    done >>"$site/config"
    # Since then, it also shuts out an address after a few refused logins.
    [[ ! -e $openssh/usr/lib/openssh/sshd-session ]] || echo 'PerSourcePenalties no' >>"$site/config"
    pam_options
    "$@" unshare --mount --net sh -ec '
        ip link set lo up
        mount --bind "$0/pam.d" /etc/pam.d; mount --bind "$0/passwd" /etc/passwd
        mount -t tmpfs -o mode=755 run /run; mount -t tmpfs log /var/log; mkdir /run/sshd
        exec "$1/usr/sbin/sshd" -f "$0/config" -E "$0/log"' "$site" "$openssh" || return
    wait_for "[ -s $site/pid ]"
    trap 'kill "$(cat "$site/pid")"; finish &>/dev/null' EXIT
}

# ssh_as USER [SSH OPTION]... COMMAND
ssh_as() {
    nsenter --target "$(cat "$site/pid")" --net ssh -F none -n -i "$site/user" -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes \
        -o UserKnownHostsFile="$site/known" -l "$1" 127.0.0.1 "${@:2}" 2>&1 | tr -d '\r' | grep -v -e '^Connection .*closed' -e '^$'
    return 0
}
