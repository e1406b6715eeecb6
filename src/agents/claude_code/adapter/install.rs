//! The files of our plugin. Claude Code loads a plugin from its folder of skills, with no entry in any settings.

use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::{Value, json};

use super::hooks::SESSION_START;
use super::obstacles::{self, PLUGIN_NAME};
use crate::agents::adapter::{Adapter, AdapterFile, AdapterSetup, DoctorFinding, OWNERSHIP_MARK};
use crate::agents::claude_code::settings::{ClaudeSettings, config_folder};

const MOD_SOURCE: &str = include_str!("../../../../integrations/claude-code/compaction-ls.ts");
const COMMAND_HOOK_TIMEOUT_SECS: u64 = 10;

pub struct ClaudeCodeAdapter;

impl Adapter for ClaudeCodeAdapter {
    fn program(&self) -> &'static str {
        "claude"
    }

    /// Mods are on by default from this version on.
    fn oldest_version(&self) -> Version {
        Version::new(2, 1, 287)
    }

    fn agent_folder(&self) -> Option<PathBuf> {
        config_folder()
    }

    fn files(&self, setup: &AdapterSetup) -> Vec<AdapterFile> {
        let manifest = json!({
            "name": PLUGIN_NAME,
            "description": format!("Compacts in place of Claude Code, and keeps pins. {OWNERSHIP_MARK}."),
        });
        let file =
            |path: &str, content| AdapterFile { path: Path::new("skills").join(PLUGIN_NAME).join(path), content };
        // Claude Code loads the plugin once its manifest is there, so that comes last.
        vec![
            file("hooks/mod.ts", setup.script(MOD_SOURCE)),
            file("hooks/hooks.json", format!("{:#}\n", hooks(setup))),
            file(".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        ]
    }

    fn undoes_in_place(&self) -> bool {
        true
    }

    fn next_steps(&self) -> Vec<String> {
        vec!["Start Claude Code again, or type /reload-plugins in a running session.".to_owned()]
    }

    fn diagnose(&self, setup: &AdapterSetup, project: &Path) -> Vec<DoctorFinding> {
        obstacles::find(&ClaudeSettings::read(Some(&setup.agent_folder), Some(project)))
    }
}

fn hooks(setup: &AdapterSetup) -> Value {
    let mut arguments = setup.hook_command();
    let program = arguments.remove(0);
    arguments.push(SESSION_START.to_owned());
    // With `args`, no shell reads the command, so no path needs quoting.
    let hook = json!({"type": "command", "command": program, "args": arguments, "timeout": COMMAND_HOOK_TIMEOUT_SECS});
    json!({
        "description": format!("{OWNERSHIP_MARK}."),
        "modules": ["./mod.ts"],
        "hooks": {"SessionStart": [{"matcher": "compact", "hooks": [hook]}]},
    })
}
