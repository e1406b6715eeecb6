use crate::support::Sandbox;

#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("completions.bash", sandbox.text(&["completions", "bash"]));
    // Calls the registered function as bash does when Tab is pressed after the last word.
    let press_tab = r#"source "$0"; COMP_WORDS=(compaction-ls "$@"); COMP_CWORD=$#
        function=$(complete -p compaction-ls); function=${function#*-F }
        ${function%% *} compaction-ls "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        (&["micro"][..], "microcompact"),
        (&["compact", "--keep-r"], "--keep-recent-tokens"),
        (&["usage", "--format", "an"], "anthropic"),
    ] {
        let output = sandbox.program("bash").args(["-c", press_tab, &script]).args(typed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), offered, "{typed:?}");
    }
}

#[test]
fn every_shell_gets_a_script_that_names_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(sandbox.text(&["completions", shell]).contains("keep-recent-tokens"), "{shell}");
    }
    assert!(sandbox.failure(&["completions", "dos"]).contains("powershell"));
}
