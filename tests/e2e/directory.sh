# shellcheck shell=bash disable=SC2016,SC2154
# For the cases about the directory service; source it after hosts.sh. The daemon of each host sees the stand-in of
# tests/tools/directory.cc, which reads its files from $SCRATCH/HOST/directory.

mkdir "$SCRATCH/wrapped"
printf '%s: files standin\n' passwd group >"$SCRATCH/wrapped/nsswitch.conf"
# Copies, so that the users whom other cases add do not empty the controller's cache.
cp /etc/passwd /etc/group "$SCRATCH/wrapped"
for program in weftctld weftd; do
    cat >"$SCRATCH/wrapped/$program" <<END
#!/bin/sh
export STAND_IN_DIRECTORY=$SCRATCH/\$(hostname)/directory LD_LIBRARY_PATH=$programs/../tests/directory
exec unshare --mount --propagation slave sh -ec '
    for file in nsswitch.conf passwd group; do mount --bind $SCRATCH/wrapped/\$file /etc/\$file; done
    exec "\$@"' sh $programs/$program "\$@"
END
    chmod +x "$SCRATCH/wrapped/$program"
done
programs=$SCRATCH/wrapped

# directory HOST FILE [LINE]...: replaces one of the stand-in's files on that host.
directory() {
    local folder=$SCRATCH/$1/directory
    mkdir -p "$folder" && printf '%s\n' "${@:3}" >"$folder/new" && mv "$folder/new" "$folder/$2"
}

# as ID COMMAND...: on the login host, with that uid and gid.
as() { on login setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"; }
