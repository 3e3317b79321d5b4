# shellcheck shell=bash disable=SC2016
# Gives a Slurm with the fixture `moving` something of each kind that `weft import` reads. Needs the functions of
# tests/conformance/prelude.sh.

add_accounts() {
    admin add qos spot Description='cheap: may be preempted' UsageFactor=2 Flags=NoDecay,DenyOnLimit,NoReserve GraceTime=60
    admin add qos long Priority=10 MaxWall=7-0 MaxTRESPerUser=cpu=64,mem=1500M,gres/gpu:a100=2 Preempt=spot GrpTRESMins=cpu=600000
    admin add qos odd Flags=PartitionMaxNodes UsageThreshold=0.5
    admin add account science Description='the faculty' Organization=university Fairshare=3 GrpTRESMins=cpu=6000000,gres/gpu=90000,energy=5
    admin add account optics Parent=science QOS=normal,spot,long DefaultQOS=normal
    admin add account ocean MaxJobs=8
    enrol optics wefta
    admin add user wefta Account=ocean Partition=main Fairshare=parent
    enrol ocean weftb MaxSubmitJobs=40 AdminLevel=Operator
    admin add coordinator Account=science Names=wefta
    # The key for a cluster's part of a licence was renamed in Slurm 23.02.
    admin add resource Name=ansys Server=flex Count=50 Type=License Cluster=tiny \
        "$([[ $(sinfo --version) == *22.05* ]] && echo PercentAllowed || echo Allowed)=50"
}

run_jobs() {
    local job
    submit() { as_user "$1" sbatch --parsable -o /dev/null "${@:2}"; }
    submit wefta -A optics -J 'a|b c' --comment=$'two\nlines' -N2 -n6 -t 10 --wrap 'srun -n4 -J solver sleep 3'
    submit wefta -A optics -q spot -p gpu -J train --gres=gpu:a100:2 -L matlab:2 --mem=1500 --wrap 'sleep 3'
    submit weftb -J sweep -a 1-3 --wrap 'sleep 1; exit $((SLURM_ARRAY_TASK_ID - 1))'
    job=$(submit weftb -J dropped -H -a 0-19:2%3 --wrap true) && as_user weftb scancel "$job"
    job=$(submit wefta -A ocean -J again --wrap 'touch started; exec sleep 600') && wait_for 'test -e started'
    scontrol update JobId="$job" AdminComment=watched
    scontrol requeuehold "$job" && wait_state "$job" PENDING && scancel "$job"
    as_user weftb srun -J shell sleep 1
    wait_gone
    wait_output "sacct -anXD -S now-1hour -E now+1hour -s CA,CD,F,RQ | wc -l" 9
} >/dev/null

set_aside() {
    scontrol create ReservationName=course Start=now End=2088-01-01 Accounts=optics Nodes=n3 Flags=IGNORE_JOBS
    scontrol create ReservationName=service Start=2090-01-06T08:00 Duration=4:00:00 Users=root Nodes=ALL Flags=MAINT,WEEKLY
    scontrol create ReservationName=debug Start=2089-06-01T08:00 Duration=60 Users=wefta,weftb Nodes=n1 CoreCnt=2
    scontrol create ReservationName=solver Start=2089-07-01T08:00 Duration=60 Users=wefta Nodes=g1 Licenses=matlab:1 Flags=MAGNETIC MaxStartDelay=5
    scontrol update NodeName=n4 State=DRAIN Reason='bad memory [slot 3]'
    scontrol update NodeName=n5 State=DOWN Reason=power
} >/dev/null

populate() { add_accounts && run_jobs && set_aside; }
