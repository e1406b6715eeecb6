//! What kind of work a simple command does.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::actions::action::{CommandEffect, Text};
use crate::text::is_one_of;

/// Words that come before the program and run it as it is.
const PREFIXES: &str = "! { } do then else elif if while until env sudo time timeout nice nohup exec xargs";
const INSPECTORS: &str = "cat sed head tail nl bat less ls rg grep egrep find fd wc tree pwd which echo printf diff \
    stat file sort uniq awk jq cut tr sleep true false test [ [[ du df ps date command type cd pushd popd export set \
    unset source . for done fi case esac exit read basename dirname realpath dir gc gci get-content get-childitem \
    get-item get-command get-location get-process set-location select-string select-object where-object sort-object \
    measure-object foreach-object format-table format-list out-string out-null test-path write-host write-output";
const FILE_MANAGERS: &str = "mkdir rmdir ln rm mv cp touch chmod tee git kill pkill apply_patch del set-content \
    add-content out-file tee-object new-item remove-item move-item copy-item rename-item";
const GIT_INSPECTIONS: &str =
    "status diff log show branch grep blame rev-parse rev-list ls-files ls-tree merge-base cat-file describe reflog";
/// Programs that check, whatever their arguments.
const CHECKERS: &str = "tsc pytest unittest mypy pyright ruff eslint jest vitest mocha rspec ctest tox phpunit \
    golangci-lint shellcheck invoke-pester";
/// Subcommands, scripts and targets that check.
const CHECK_WORDS: &str = "test tests check lint build clippy vet typecheck nextest verify";
/// Programs whose subcommand, script or target says what they do.
const RUNNERS: &str = "cargo go npm pnpm yarn bun deno node npx bunx uv uvx poetry pipenv hatch python python3 py mise \
    just make task dotnet mvn gradle gradlew swift mix bundle rake composer corepack fnm turbo nx zig cmake sh bash";
/// A line with one of these installs, describes or prepares a check, and does not run it.
const NO_CHECK: &str = "install add remove uninstall show info view list new init which -c -e --no-run --help -h \
    --version --collect-only --list --dry-run format";

static EFFECT_BY_PROGRAM: LazyLock<FxHashMap<&str, CommandEffect>> = LazyLock::new(|| {
    let lists = [(INSPECTORS, CommandEffect::Inspects), (FILE_MANAGERS, CommandEffect::ManagesFiles)];
    lists
        .into_iter()
        .flat_map(|(names, effect)| names.split_ascii_whitespace().map(move |name| (name, effect)))
        .collect()
});

/// The words from the program on.
pub fn without_prefixes<'w, 'a>(words: &'w [Text<'a>]) -> &'w [Text<'a>] {
    let is_prefix = |word: &&Text| {
        word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || is_one_of(word, PREFIXES)
    };
    // PowerShell assigns a command's output as in `$text = Get-Content a.txt`.
    let words = match words {
        [variable, equals, command @ ..] if variable.starts_with('$') && equals == "=" && command.len() > 1 => command,
        _ => words,
    };
    &words[words.iter().take_while(is_prefix).count()..]
}

/// The program's name, without its folder.
pub fn program_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

pub fn effect(words: &[Text]) -> CommandEffect {
    let Some((first, arguments)) = words.split_first() else { return CommandEffect::Inspects };
    let program = program_name(first);
    let listed = EFFECT_BY_PROGRAM.get(program.to_ascii_lowercase().as_str());
    match (program, listed) {
        ("git", _) if git_subcommand(arguments).is_some_and(|word| is_one_of(word, GIT_INSPECTIONS)) => {
            CommandEffect::Inspects
        }
        // With a folder, it is a script of the project and not the shell's own command.
        ("test", _) if program != first => CommandEffect::Checks,
        (_, Some(effect)) => *effect,
        // PowerShell sets or prints a variable so.
        _ if first.starts_with('$') && arguments.first().is_none_or(|word| word == "=") => CommandEffect::Inspects,
        _ if is_check(program, arguments) => CommandEffect::Checks,
        _ => CommandEffect::RunsProgram,
    }
}

fn git_subcommand<'w>(mut arguments: &'w [Text]) -> Option<&'w str> {
    loop {
        match arguments.first()?.as_ref() {
            "-C" | "-c" => arguments = arguments.get(2..)?,
            option if option.starts_with('-') => arguments = &arguments[1..],
            subcommand => return Some(subcommand),
        }
    }
}

fn is_check(program: &str, arguments: &[Text]) -> bool {
    if arguments.iter().any(|word| is_one_of(word, NO_CHECK)) {
        return false;
    }
    // `cargo run` and `go run` start the project's own program, whatever its arguments.
    if is_one_of(program, "cargo go dotnet swift") && arguments.first().is_some_and(|word| word == "run") {
        return false;
    }
    let names_check = |word: &str| {
        let name = program_name(word).trim_end_matches(".sh");
        // A script such as `test:unit` goes by its first part.
        is_one_of(name, CHECKERS) || is_one_of(name.split(':').next().unwrap_or(name), CHECK_WORDS)
    };
    let operands = arguments.iter().filter(|word| !word.starts_with('-') || *word == "--test");
    let runs_check = || operands.take(6).any(|word| names_check(word.trim_start_matches('-')));
    names_check(program) || (program == "make" && arguments.is_empty()) || (is_one_of(program, RUNNERS) && runs_check())
}
