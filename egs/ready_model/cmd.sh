# How jobs are launched: run.sh on this machine, or for instance "slurm.sh --mem 4G"; see docs/cluster.md.
export train_cmd="run.sh"
