"""Run a step's jobs through a launcher, skipping shards that an interrupted run finished. Steps call this as run_jobs.

The command's words reach the program exactly as given, except that {JOB} becomes the shard's number.

Example:
  irosis-run-jobs --step=copy --folder=exp/copy --name=copy --shards=2 -- irosis-copy-feats scp:{JOB}.scp ark:{JOB}.ark
"""

from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option("--cmd", "the launcher, with its options", "run.sh")
program.option("--nj", "most jobs times threads", 1)
program.option("--shards", "number of jobs", 1)
program.option("--name", "logs are FOLDER/log/NAME.JOB.log", "job")
program.option("--step", "the step's name, as given to irosis-stamp", required=True)
program.option("--folder", "the step's output folder", required=True)
program.argument("command", "the program and its arguments", nargs="+")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.runner.jobs import Jobs
    from irosis_bin.runner.stamps import Stamp

    Jobs(Stamp(args.folder, args.step), args.name, args.shards, args.command).run(args.cmd, max(1, args.nj))
