"""Completion of commands, options and paths."""

import re
from shlex import quote

from .tree import Command, Option

_BASH = """\
# Generated from `paceline --help`.

_paceline_describe() {
  case $1 in
%s
    *) return 1 ;;
  esac
}

_paceline() {
  local current=$2 previous=$3 command=paceline word
  local children options valued files directories positional
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if _paceline_describe "$command $word"; then command+=" $word"; fi
  done
  _paceline_describe "$command"

  # Bash makes a word of the sign in --option=value.
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi
  local source=(-W "$children $options")
  if [[ " $files " == *" $previous "* ]]; then
    source=(-f)
  elif [[ " $directories " == *" $previous "* ]]; then
    source=(-d)
  elif [[ " $valued " == *" $previous "* ]]; then
    source=(-W '')
  elif [[ $positional == FILE && $current != -* ]]; then
    source=(-f)
  fi
  mapfile -t COMPREPLY < <(compgen "${source[@]}" -- "$current")
}

complete -o filenames -F _paceline paceline
"""


def bash_completion(program: Command) -> str:
    return _BASH % "\n".join(map(_bash_case, program.walk()))


def _bash_case(command: Command) -> str:
    named = [(name, option) for option in command.options for name in option.names]
    variables = {
        "children": [child.path[-1] for child in command.children],
        "options": [name for name, _ in named],
        "valued": [name for name, option in named if option.kind and not option.may_lack_value],
        "files": [name for name, option in named if option.path_kind == "FILE"],
        "directories": [name for name, option in named if option.path_kind == "DIR"],
        "positional": [option.path_kind for option in command.positionals[:1] if option.path_kind],
    }
    lines = [f"      {name}={quote(' '.join(words))}\n" for name, words in variables.items()]
    return f"    {quote(' '.join(command.path))})\n{''.join(lines)}      ;;"


def zsh_completion(program: Command) -> str:
    functions = "\n".join(map(_zsh_function, program.walk()))
    return (
        f'#compdef paceline\n# Generated from `paceline --help`.\n\n{functions}\n_paceline "$@"\n'
    )


def _zsh_name(command: Command) -> str:
    return "_" + "_".join(command.path)


def _zsh_function(command: Command) -> str:
    specs = [_zsh_option(name, option) for option in command.options for name in option.names]
    specs += [f":{_zsh_value(option.names[0], option)}" for option in command.positionals]
    choosing = ""
    if command.children:
        specs += [": :->choose", "*:: :->descend"]
        choices = " ".join(quote(f"{c.path[-1]}:{c.summary}") for c in command.children)
        cases = "".join(f"    descend:{c.path[-1]}) {_zsh_name(c)} ;;\n" for c in command.children)
        choosing = (
            f"  local -a choices=({choices})\n"
            "  case $state:$line[1] in\n"
            "    choose:*) _describe command choices ;;\n"
            f"{cases}  esac\n"
        )
    arguments = "".join(f" \\\n    {quote(spec)}" for spec in specs)
    return (
        f"{_zsh_name(command)}() {{\n"
        '  local curcontext="$curcontext" state state_descr line\n'
        "  local -A opt_args\n"
        f"  _arguments -C{arguments} && return\n{choosing}}}\n"
    )


def _zsh_option(name: str, option: Option) -> str:
    spec = f"{'*' if option.repeats else ''}{name}"
    description = f"[{_zsh_text(option.description)}]"
    if not option.kind:
        return spec + description
    colons = "::" if option.may_lack_value else ":"
    return f"{spec}={description}{colons}{_zsh_value(option.kind, option)}"


def _zsh_value(label: str, option: Option) -> str:
    action = {"FILE": "_files", "DIR": "_files -/", None: " "}[option.path_kind]
    return f"{_zsh_text(label)}:{action}"


def _zsh_text(text: str) -> str:
    return re.sub(r"([\\\[\]:])", r"\\\1", text)
