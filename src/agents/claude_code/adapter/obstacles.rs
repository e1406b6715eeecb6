//! The settings of Claude Code that switch our plugin off, wholly or in part.

use std::path::Path;

use serde_json::Value;

use crate::agents::adapter::DoctorFinding;
use crate::agents::claude_code::settings::ClaudeSettings;

pub const PLUGIN_NAME: &str = "compaction-ls";
/// The marketplace that Claude Code names for the plugins in the folder of skills.
const SKILLS_SOURCE: &str = "skills-dir";
const MANAGED_MODS_ONLY: &str = "/pluginConfigs/cc-plugin-sec-default@builtin/options/allowManagedModsOnly";

pub fn find(settings: &ClaudeSettings) -> Vec<DoctorFinding> {
    let mut findings = Vec::new();
    let mut problem =
        |file: &Path, what: &str| findings.push(DoctorFinding::Problem(format!("{} {what}", file.display())));
    let plugin_id = format!("{PLUGIN_NAME}@{SKILLS_SOURCE}");
    if let Some((file, Value::Bool(true))) = settings.value("/disableAllHooks") {
        problem(file, "sets disableAllHooks, which also switches our plugin off. Remove that setting.");
    }
    if let Some((file, Value::Bool(false))) = settings.value(&format!("/enabledPlugins/{plugin_id}")) {
        problem(file, &format!("switches our plugin off. Run `claude plugin enable {plugin_id}`."));
    }
    if let Some((file, Value::Bool(true))) = settings.managed_value("/allowManagedHooksOnly") {
        problem(file, "sets allowManagedHooksOnly, so only your organisation's plugins run. Ask its administrator.");
    }
    for (list, must_name_source) in [("strictKnownMarketplaces", true), ("blockedMarketplaces", false)] {
        if let Some((file, Value::Array(sources))) = settings.managed_value(&format!("/{list}"))
            && sources.iter().any(|entry| entry["source"] == SKILLS_SOURCE) != must_name_source
        {
            problem(file, &format!("forbids plugins from {SKILLS_SOURCE} in {list}. Ask its administrator."));
        }
    }
    for variable in ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"] {
        if settings.is_on(variable) {
            findings
                .push(DoctorFinding::Problem(format!("{variable} is set, so Claude Code loads no plugin. Unset it.")));
        }
    }

    if let Some((file, Value::Bool(true))) = settings.managed_value(MANAGED_MODS_ONLY) {
        findings.push(DoctorFinding::Warning(format!(
            "{} sets allowManagedModsOnly. Claude Code writes its own summaries, and we only add the pins and facts.",
            file.display()
        )));
    }
    if settings.is_on("DISABLE_COMPACT") {
        findings.push(DoctorFinding::Warning(
            "DISABLE_COMPACT is set, so Claude Code never compacts. Unset it.".to_owned(),
        ));
    }
    findings
}
