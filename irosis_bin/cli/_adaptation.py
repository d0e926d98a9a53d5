"""The options of the programs that put V, U and D to use."""

from typing import TYPE_CHECKING

from irosis_bin.cli._program import Arguments, Program, positive

if TYPE_CHECKING:
    from irosis_bin.models.jfa import Jfa
    from irosis_bin.system.parts import AnyUbm


def adaptation_options(program: Program, relevance: float = 16.0) -> None:
    from irosis_bin.models.jfa import ENROLMENTS

    program.option("--factors", "trained V, U and D; without them, speakers come from relevance MAP", metavar="FILE")
    program.option("--relevance", "sets D where --factors has none", relevance, type=positive)
    program.option("--enrolment", "how to find the factors", "joint", choices=ENROLMENTS)


def adaptation(args: Arguments, ubm: "AnyUbm") -> "Jfa":
    from irosis_bin.system.parts import load_factors

    jfa = load_factors(args.factors, ubm)
    return jfa if jfa.diagonal.any() else jfa.with_relevance(args.relevance)
