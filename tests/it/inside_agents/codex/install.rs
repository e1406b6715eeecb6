use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "home/.codex/config.toml";
const HOOKS: &str = "home/.codex/hooks.json";

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

fn findings(sandbox: &Sandbox) -> String {
    let report: Value = serde_json::from_slice(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
    let codex = report["agents"].as_array().unwrap().iter().find(|agent| agent["agent"] == "codex").unwrap();
    format!("{} {}", codex["problems"], codex["warnings"])
}

#[test]
fn the_users_files_come_back_byte_for_byte() {
    let own = r#"{"hooks": [{"type": "command", "command": "say done"}]}"#;
    let sandbox = Sandbox::new();
    for (config, hooks) in [
        ("", String::new()),
        ("# mine\na.x = 1\nb = 2 # why\na.y = 3", "{}".to_owned()),
        (
            "\u{feff}[mcp_servers.own]\r\ncommand = 'own'\r\n\r\n# the end\r\n",
            "{\r\n\t\"hooks\": { }\r\n}\r\n".to_owned(),
        ),
        ("[mcp_servers]\n\n\n", format!(r#"{{"hooks":{{"Stop":[{own}],"SessionStart":[]}},"description":"é"}}"#)),
        (
            "mcp_servers.own.command = 'own'\n",
            format!("{{\n  \"hooks\": {{\n    \"PreToolUse\": [\n{own}\n]\n  }}\n}}"),
        ),
        ("\n", r#"{"description": "none yet"}"#.to_owned()),
    ] {
        sandbox.write(CONFIG, config);
        sandbox.write(HOOKS, &hooks);
        sandbox.text(&["install", "codex"]);
        let installed = [read(&sandbox, CONFIG), read(&sandbox, HOOKS)];
        let parsed: Value = serde_json::from_str(&installed[1]).unwrap();
        for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
            let last = parsed["hooks"][event].as_array().unwrap().last().unwrap();
            assert!(last["hooks"][0]["command"].as_str().unwrap().contains(" hook codex "), "{parsed}");
        }
        assert!(installed[0].contains("[mcp_servers.compaction-ls]"));
        sandbox.text(&["install", "codex"]);
        assert_eq!([read(&sandbox, CONFIG), read(&sandbox, HOOKS)], installed);
        sandbox.text(&["uninstall", "codex"]);
        assert_eq!([read(&sandbox, CONFIG), read(&sandbox, HOOKS)], [config, &hooks]);
    }
}

#[test]
fn files_that_we_made_go_and_what_was_added_later_stays() {
    let sandbox = Sandbox::new();
    sandbox.text(&["install", "codex"]);
    sandbox.text(&["uninstall", "codex"]);
    assert!(!sandbox.path("home/.codex").exists());

    sandbox.text(&["install", "codex"]);
    let later = "\n[tui]\ntheme = 'dark'\n\n[mcp_servers.compaction-ls.tools.pin]\napproval_mode = 'approve'\n";
    sandbox.write(CONFIG, read(&sandbox, CONFIG) + later);
    let mut hooks: Value = serde_json::from_str(&read(&sandbox, HOOKS)).unwrap();
    let own = json!({"hooks": [{"type": "command", "command": "say done"}]});
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(own.clone());
    sandbox.write(HOOKS, format!("{hooks:#}"));
    sandbox.text(&["uninstall", "codex"]);
    assert_eq!(read(&sandbox, CONFIG).trim(), "[tui]\ntheme = 'dark'");
    assert_eq!(serde_json::from_str::<Value>(&read(&sandbox, HOOKS)).unwrap(), json!({"hooks": {"Stop": [own]}}));
}

#[test]
fn another_settings_file_updates_our_entries_in_place() {
    let sandbox = Sandbox::new();
    sandbox.text(&["install", "codex"]);
    sandbox.text(&["install", "codex", "--config", "other.toml"]);
    assert_eq!([CONFIG, HOOKS].map(|file| read(&sandbox, file).matches("other.toml").count()), [1, 3]);
    assert!(!read(&sandbox, HOOKS).contains("config.toml"));
}

#[test]
fn a_server_that_the_user_set_up_stays_theirs() {
    let sandbox = Sandbox::new();
    let config = "[mcp_servers.compaction-ls]\ncommand = 'compaction-ls'\nargs = ['mcp']\n";
    sandbox.write(CONFIG, config);
    for command in ["install", "uninstall"] {
        sandbox.text(&[command, "codex"]);
        assert_eq!(read(&sandbox, CONFIG), config);
    }
}

#[test]
fn a_file_that_we_cannot_extend_is_named_and_nothing_is_written() {
    for (file, text, cause) in [
        (CONFIG, "a = 1\nkey = \"sk-private", "line 2"),
        (CONFIG, "mcp_servers = { own = { command = 'own' } }", "inline"),
        (HOOKS, "{\"hooks\": {},}", "trailing comma"),
        (HOOKS, "{\"hooks\": {\"Stop\": 1}}", "not a list"),
        (HOOKS, "[]", "no object"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        let output = sandbox.run(&["install", "codex"]);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && said.contains(cause) && !said.contains("sk-private"), "{said}");
        assert_eq!(fs::read_dir(sandbox.path("home/.codex")).unwrap().count(), 1);
        assert_eq!(read(&sandbox, file), text);
    }
}

#[test]
fn doctor_names_what_keeps_a_hook_or_the_server_from_running() {
    let sandbox = Sandbox::new();
    sandbox.text(&["install", "codex"]);
    let installed = read(&sandbox, CONFIG);
    let state = format!("[hooks.state.\"{}:session_start:0:0\"]", sandbox.path(HOOKS).display());
    for (added, cause) in [
        (String::new(), "after a compaction, is not trusted yet"),
        (format!("{state}\ntrusted_hash = 'sha256:00'"), "has changed since you trusted it"),
        (format!("{state}\nenabled = false"), "after a compaction, is switched off"),
        ("[features]\nhooks = false".to_owned(), "switches all hooks off"),
        ("enabled = false".to_owned(), "has no recall"),
    ] {
        sandbox.write(CONFIG, format!("{installed}{added}"));
        assert!(findings(&sandbox).contains(cause), "{cause}: {}", findings(&sandbox));
    }
    sandbox.write("project/.codex/config.toml", "features.hooks = false");
    assert!(findings(&sandbox).contains("project/.codex/config.toml switches all hooks off"));
}
