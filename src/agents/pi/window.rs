//! The window that pi shows in its footer, and the point at which it compacts by itself.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::folders::agent_folder;
use crate::agents::files::settings;
use crate::catalogue::{self, WindowTable};
use crate::conversation::{ActiveBranch, AgentWindow};

/// The list that pi ships. It differs from the catalogue where pi stays below a step in the price.
const BUILT_IN: WindowTable = WindowTable(include_str!("windows.tsv"));
/// What pi gives a model that `models.json` defines without a window.
const DEFAULT_WINDOW: u64 = 128_000;
const DEFAULT_RESERVE: u64 = 16_384;

/// A provider in `models-store.json`, where pi keeps the newer lists that it downloads.
#[derive(Deserialize)]
struct DownloadedProvider {
    #[serde(default)]
    models: Vec<DownloadedModel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DownloadedModel {
    id: String,
    context_window: Option<u64>,
}

pub fn window(branch: &ActiveBranch, cwd: Option<&Path>) -> Option<AgentWindow> {
    let (provider, model) = (branch.provider.as_deref().unwrap_or_default(), branch.model.as_deref()?);
    let home = agent_folder();
    let home = home.as_deref();
    let stated = home.and_then(|home| configured(home, provider, model).or_else(|| downloaded(home, provider, model)));
    let stated = stated.filter(|window| *window > 0);
    let tokens = stated
        .or_else(|| BUILT_IN.get(model, provider))
        .or_else(|| catalogue::window(branch.provider.as_deref(), model))?;
    let folders = [cwd.map(|cwd| cwd.join(".pi")), home.map(Path::to_owned)].into_iter().flatten();
    let settings: Vec<Value> =
        folders.filter_map(|folder| settings::read_json(&folder.join("settings.json"))).collect();
    let compacts_at = reserve(&settings, provider, model).and_then(|reserve| tokens.checked_sub(reserve));
    Some(AgentWindow { tokens, stated: stated.is_some(), compacts_at })
}

fn configured(home: &Path, provider: &str, model: &str) -> Option<u64> {
    let file: Value = settings::read_json(&home.join("models.json"))?;
    let provider = &file["providers"][provider];
    let window = |model: &Value| Some(model["contextWindow"].as_f64()? as u64);
    window(&provider["modelOverrides"][model]).or_else(|| {
        let definition = provider["models"].as_array()?.iter().rfind(|definition| definition["id"] == model)?;
        Some(window(definition).unwrap_or(DEFAULT_WINDOW))
    })
}

fn downloaded(home: &Path, provider: &str, model: &str) -> Option<u64> {
    // The file can be large, and no person edits it, so it gets the faster parser.
    let text = settings::read_text(&home.join("models-store.json"))?;
    let providers: HashMap<String, DownloadedProvider> = serde_json::from_str(&text).ok()?;
    providers.get(provider)?.models.iter().filter(|entry| entry.id == model).find_map(|entry| entry.context_window)
}

/// The tokens that pi keeps free, or `None` if it does not compact. The first of `settings` wins.
fn reserve(settings: &[Value], provider: &str, model: &str) -> Option<u64> {
    let layers = || settings.iter().map(|file| &file["compaction"]);
    if layers().find_map(|layer| layer["enabled"].as_bool()) == Some(false) {
        return None;
    }
    let name = format!("{provider}/{model}");
    let mut places = layers().map(|layer| &layer["modelOverrides"][&name]).chain(layers());
    Some(places.find_map(|place| place["reserveTokens"].as_u64()).unwrap_or(DEFAULT_RESERVE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_built_in_list_is_found() {
        for line in BUILT_IN.0.lines().skip(1) {
            let fields: Vec<&str> = line.split('\t').collect();
            assert_eq!(BUILT_IN.get(fields[0], fields[1]), fields[2].parse().ok(), "{line}");
        }
    }
}
