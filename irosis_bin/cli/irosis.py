"""IROSIS: open-set speaker identification.

Example:
  irosis new-recipe demo my-demo && my-demo/run.sh
"""

from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
commands = program.add_subparsers(metavar="COMMAND", required=True, parser_class=Program)


def new_recipe(args: Arguments) -> None:
    from irosis_bin.system import recipes

    print(recipes.new_recipe(args.name, args.directory))


command = commands.add_parser(
    "new-recipe", doc="Copy a recipe out, ready to run.", help="copy a recipe out, ready to run"
)
command.argument("name", "a recipe, such as demo or custom")
command.argument("directory", "a new or empty folder")
command.set_defaults(run=new_recipe)


@program.main
def main(args: Arguments) -> None:
    args.run(args)
