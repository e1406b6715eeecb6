use super::{read_command, states_failure};
use crate::actions::action::CommandEffect::{Checks, Inspects, ManagesFiles, RunsProgram};
use crate::actions::outline::outline_change;

#[test]
fn the_files_that_a_line_changes() {
    for (line, expected) in [
        ("cat > a.py <<'EOF'\nrm b.py > c.py\nEOF\nrm d.py", r#"wrote a.py "rm b.py > c.py\n"; deleted d.py"#),
        ("cat <<EOF | tee -a notes.md\nmore\nEOF", r#"edited notes.md "">"more\n""#),
        ("echo x >Makefile 2>errors.log; ls >/dev/null 2>&1", "wrote Makefile"),
        ("sed -i '' -e 's/a/b/' -e s/c/d/ a.rs 'my b.rs'", "edited a.rs; edited my b.rs"),
        ("perl -0pi -e 's/a/b/' a.rs && sed -n 1,5p b.rs", "edited a.rs"),
        ("cd web && git mv a.ts src/ && cd .. && cp x.md y.md", "moved web/a.ts to web/src/a.ts; wrote y.md"),
        (
            "git checkout main; git checkout HEAD -- a.rs; git restore b.rs; git restore --staged c.rs",
            "wrote a.rs; wrote b.rs",
        ),
        ("rm -f $OUT/a.txt *.pyc; git rm --cached kept.txt", ""),
        ("grep '>' a.rs; awk '$1 > 2' b.txt; [[ $a > b ]]; echo \"a > b.txt\" # > c.txt", ""),
        ("git commit -m \"$(cat <<'EOF'\n1) Send \"a\" > b.txt\nEOF\n)\" && rm c.txt", "deleted c.txt"),
        ("apply_patch <<'P'\n*** Begin Patch\n*** Delete File: a.py\n*** End Patch\nP", "deleted a.py"),
        ("@'\nA = 1\n'@ | Set-Content -Encoding UTF8 src\\a.py", r#"wrote src\a.py "A = 1""#),
        ("(Get-Content a.py) -replace 'x','y' | set-content -Path .\\a.py", r"wrote .\a.py"),
        ("Add-Content -Value 'x y' -LiteralPath a.md; 'z' | Out-File b.txt -Append", "edited a.md; edited b.txt"),
        ("Remove-Item -Force a.py; Rename-Item src\\b.py c.py", r"deleted a.py; moved src\b.py to src\c.py"),
        ("New-Item -ItemType Directory out; New-Item -ItemType File a.txt", "wrote a.txt"),
        ("$p = 'src\\a.py'; $t = Get-Content $p -Raw; Set-Content -Path $p -Value $t", r"wrote src\a.py"),
        ("[System.IO.File]::WriteAllText('src\\a.py', $text)", r"wrote src\a.py"),
        ("powershell -NoProfile -Command \"Set-Content a.py 'x'\"", "wrote a.py"),
        ("F=src/a.rs; bash -c 'rm b.rs'; sed -i s/a/b/ \"$F\"", "deleted b.rs; edited src/a.rs"),
    ] {
        let changes: Vec<String> = read_command(line.into(), None).changes.iter().map(outline_change).collect();
        assert_eq!(changes.join("; "), expected, "{line}");
    }
}

#[test]
fn paths_include_the_folder_of_the_call() {
    for (folder, line, path) in [
        ("/orchard/web", "rm ../a.txt", "/orchard/a.txt"),
        ("/orchard", "rm /etc/a.txt", "/etc/a.txt"),
        (r"D:\orchard", r"Remove-Item .\src/a.py", r"D:\orchard\src\a.py"),
    ] {
        assert_eq!(read_command(line.into(), Some(folder.into())).changes[0].path, path);
    }
}

#[test]
fn only_a_line_that_runs_a_check_is_one() {
    for (line, effect, hides_status) in [
        ("cargo test -q && echo fine", Checks, false),
        ("CI=1 timeout 60 pnpm run test:unit 2>&1 | tail", Checks, true),
        ("(cd api && python -m pytest) || true", Checks, true),
        ("./test.sh", Checks, false),
        ("pip install pytest", RunsProgram, false),
        ("npm install -D vitest", RunsProgram, false),
        ("cargo test --no-run", RunsProgram, false),
        ("python build.py", RunsProgram, false),
        ("cargo run -- check", RunsProgram, false),
        ("git -C tests log --grep test", Inspects, false),
        ("Get-Content test.py | Select-Object -First 3", Inspects, false),
        ("echo test > a.txt", ManagesFiles, false),
    ] {
        let command = read_command(line.into(), None);
        assert_eq!((command.effect, command.hides_status), (effect, hides_status), "{line}");
    }
}

#[test]
fn a_failure_is_what_a_runner_states() {
    for failed in
        ["..F\n1 failed, 4 passed in 0.2s", "--- FAIL: TestTare", " Tests  2 failed | 3 passed", "  1 failing"]
    {
        assert!(states_failure(failed), "{failed}");
    }
    for passed in ["test result: ok. 5 passed; 0 failed", "attempt 2 failed to connect\nok", "test_fail ... ok"] {
        assert!(!states_failure(passed), "{passed}");
    }
}

#[test]
fn no_line_panics() {
    let pieces: Vec<&str> =
        "' \" \\ $( ) ( << <<- E é > 2> & | ; @' '@ # ` rm mv a.b $ = ${ } $a [IO.File]::WriteAllText"
            .split(' ')
            .chain([" ", "\n", "$(cat <<", "cd ", "sh -c "])
            .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let line: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let command = read_command(line.as_str().into(), None);
        assert!(command.leading_changes <= command.changes.len(), "{line}");
    }
}
