"""The man pages and the completion, against the tools and the runtime's table of settings."""

import os
import pty
import re
import select
import subprocess
from collections.abc import Iterator

from user import ENVIRONMENT, SOURCE, STAGE, UserTest

PATH = f"{STAGE}/bin:{os.environ['PATH']}"
BASH_COMPLETE = """
source "$1" && shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
read -r _ _ handler _ < <(complete -p "$1")
"$handler" "$1"
printf '%s\\n' "${COMPREPLY[@]}"
"""
# Tab completes, and Return prints the line instead of running it.
ZSH_SETUP = f"""
fpath=('{STAGE}/share/zsh/site-functions' $fpath)
autoload -U compinit && compinit -u -D
show() {{ print -r -- "<<$BUFFER>>"; BUFFER= }}
zle -N show && bindkey '^M' show && bindkey '^J' show
PS1='<<ready>>'
precmd() {{ precmd() {{ PS1= }} }}
"""


class Manual(UserTest):
    def command_lines(self) -> Iterator[list[str]]:
        yield ["trace-analyze"]
        listing = self.succeed("trace-ctl", "--help", PATH=PATH)
        for command in re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE):
            yield ["trace-ctl", command]

    def options_of(self, words: list[str]) -> set[str]:
        text = self.succeed(*words, "--help", PATH=PATH)
        options = set(re.findall(r"^  (?:-., )?(--\S+)", text, re.MULTILINE))
        self.assertTrue(options)
        return options

    def page(self, name: str) -> str:
        text = self.succeed("mandoc", "-Tascii", STAGE / f"share/man/man{name[-1]}" / name)
        return re.sub(".\b", "", text)

    def bash(self, *words: str) -> list[str]:
        script = STAGE / "share/bash-completion/completions" / words[0]
        return self.succeed("bash", "-c", BASH_COMPLETE, "bash", script, *words, PATH=PATH).split()

    def zsh(self, *lines: str) -> list[str]:
        """Each line as it stands after a Tab."""
        (self.folder / ".zshrc").write_text(ZSH_SETUP)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        shell = subprocess.Popen(
            ["setsid", "--ctty", "zsh", "-d", "-i"], stdin=theirs, stdout=theirs, stderr=theirs,
            cwd=self.folder,
            env=ENVIRONMENT | {"PATH": PATH, "ZDOTDIR": str(self.folder), "TERM": "dumb"})
        os.close(theirs)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)

        def answer(pattern: bytes) -> str:
            seen = b""
            while not (match := re.search(pattern, seen)):
                self.assertTrue(select.select([ours], [], [], 120)[0], seen)
                seen += os.read(ours, 4096)
            return match[1].decode().strip()

        answer(b"<<(ready)>>")
        completed = []
        for line in lines:
            os.write(ours, f"{line}\t\r".encode())
            completed.append(answer(b"<<(trace-.*?)>>"))
        return completed

    def test_pages_and_bash_have_every_option(self) -> None:
        for words in self.command_lines():
            with self.subTest(words):
                options = self.options_of(words)
                self.assertEqual(set(self.bash(*words, "--")), options | {"--help"})
                page = self.page(f"{words[0]}.1")
                if words[1:]:
                    page = page.split(f"\n   {' '.join(words)} ")[1].split("\n   trace-ctl ")[0]
                self.assertLessEqual(options, set(re.findall(r"--[a-z-]+", page)))

    def test_bash_offers_the_values_that_the_analyzer_takes(self) -> None:
        for option in ("--format", "--sort"):
            error = self.attempt("trace-analyze", option, "?", PATH=PATH).stderr
            taken = re.split(", | or ", re.findall("takes (.*), not", error)[0])
            self.assertCountEqual(self.bash("trace-analyze", option, ""), taken)
        self.assertEqual(self.bash("trace-analyze", "--format", "=", "js"), ["json"])
        self.assertEqual(self.bash("trace-analyze", "--top", ""), [])
        self.assertEqual(self.bash("trace-ctl", "sta"), ["stacks", "start"])

    def test_bash_offers_a_traced_process(self) -> None:
        (self.folder / "wait.c").write_text("#include <stdio.h>\n"
                                            "int main(void) { puts(\"\"); fflush(0); getchar(); }")
        self.succeed("cc", "-finstrument-functions", "wait.c", f"-L{STAGE}/lib", "-ltrace",
                     f"-Wl,-rpath,{STAGE}/lib")
        with subprocess.Popen(["./a.out"], cwd=self.folder, env=ENVIRONMENT,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            self.assertIn(str(process.pid), self.bash("trace-ctl", "stacks", ""))

    def test_zsh(self) -> None:
        (self.folder / "recorded.trc").touch()
        expected = {
            "trace-analyze --by-pa": "trace-analyze --by-path",
            "trace-analyze --format speed": "trace-analyze --format speedscope",
            "trace-analyze --sort=wai": "trace-analyze --sort=waiting",
            "trace-analyze --raw reco": "trace-analyze --raw recorded.trc",
            "trace-analyze --diff reco": "trace-analyze --diff recorded.trc",
            "trace-ctl snap": "trace-ctl snapshot",
            "trace-ctl top 1 --inte": "trace-ctl top 1 --interval=",
            "trace-ctl stacks reco": "trace-ctl stacks recorded.trc",
        }
        self.assertEqual(self.zsh(*expected), list(expected.values()))

    def test_page_of_settings_has_every_setting(self) -> None:
        table = (SOURCE / "runtime/state/settings.c").read_text()
        settings = set(re.findall(r'\{"(TRACE_\w+)"', table))
        self.assertIn("TRACE_OUT", settings)
        self.assertEqual(set(re.findall(r"TRACE_\w+", self.page("trace.7"))), settings)
