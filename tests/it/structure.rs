//! The rules of docs/architecture.md, checked on the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::Visit;

/// A module's path below the crate's root, such as `["engine", "queue"]`.
type ModulePath = Vec<String>;

#[derive(Default)]
struct SourceFile {
    text: String,
    /// The paths that the file uses, as they are written.
    uses: Vec<ModulePath>,
    /// Each name that it exports with `pub use`, and where that comes from.
    re_exports: BTreeMap<String, ModulePath>,
}

impl SourceFile {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: ModulePath, is_public: bool) {
        let (name, exported_as) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_public);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add_use(item, path.clone(), is_public));
            }
            syn::UseTree::Glob(_) => return self.uses.push(path),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        path.push(name.to_string());
        if is_public {
            self.re_exports.insert(exported_as.to_string(), path);
        } else {
            self.uses.push(path);
        }
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// The only modules written inside a file are its unit tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn source_files() -> BTreeMap<ModulePath, SourceFile> {
    let source = root().join("src");
    let mut files = BTreeMap::new();
    for path in files_below(&source).iter().filter(|path| path.extension().is_some_and(|ending| ending == "rs")) {
        let relative = path.strip_prefix(&source).unwrap().with_extension("");
        let module: ModulePath = relative.iter().map(|part| part.to_str().unwrap().to_owned()).collect();
        if !matches!(module.last().unwrap().as_str(), "lib" | "main" | "tests") {
            let text = std::fs::read_to_string(path).unwrap();
            let mut file = SourceFile::default();
            file.visit_file(&syn::parse_file(&text).unwrap());
            file.text = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
            files.insert(module.into_iter().filter(|part| part != "mod").collect(), file);
        }
    }
    files
}

/// The file that defines what `path` names in `from`. `None` for another crate.
fn defining_file(files: &BTreeMap<ModulePath, SourceFile>, from: &ModulePath, path: &[String]) -> Option<ModulePath> {
    let mut module = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ if index == 0 => return None,
            _ => match files.get(&module)?.re_exports.get(name) {
                Some(origin) => return defining_file(files, &module, origin),
                None => break,
            },
        }
    }
    Some(module)
}

fn imports() -> BTreeSet<(ModulePath, ModulePath)> {
    let files = source_files();
    let mut imports = BTreeSet::new();
    for (module, file) in &files {
        let imported = file.uses.iter().filter_map(|path| defining_file(&files, module, path));
        imports.extend(imported.filter(|other| other != module).map(|other| (module.clone(), other)));
    }
    let path = |text: &str| text.split('/').map(str::to_owned).collect::<ModulePath>();
    assert!(imports.contains(&(path("engine/registry"), path("store/key"))), "re-exports are followed");
    imports
}

#[test]
fn no_two_files_import_each_other() {
    let imports = imports();
    let mutual = imports.iter().filter(|(a, b)| a < b && imports.contains(&(b.clone(), a.clone())));
    let mutual: Vec<String> = mutual.map(|(a, b)| format!("{} and {}", a.join("/"), b.join("/"))).collect();
    assert!(mutual.is_empty(), "{mutual:#?}");
}

#[test]
fn a_module_uses_only_those_below_it_in_the_documented_table() {
    let document = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = document.split("\n## Modules\n").nth(1).unwrap().split("\n## ").next().unwrap();
    let rows = table.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').nth(1).unwrap());
    let mut row_of = BTreeMap::new();
    for (row, names) in rows.enumerate() {
        row_of.extend(names.split('`').skip(1).step_by(2).map(|name| (name.to_owned(), row)));
    }
    let modules: BTreeSet<String> = source_files().into_keys().map(|module| module[0].clone()).collect();
    assert_eq!(modules, row_of.keys().cloned().collect());
    let last_row = *row_of.values().max().unwrap();
    let mut upwards = Vec::new();
    for (from, to) in imports().iter().filter(|(from, to)| from[0] != to[0]) {
        // The small helpers in the last row may use each other.
        if row_of[&to[0]] <= row_of[&from[0]] && row_of[&to[0]] != last_row {
            upwards.push(format!("{} uses {}", from.join("/"), to.join("/")));
        }
    }
    assert!(upwards.is_empty(), "{upwards:#?}");
}

#[test]
fn only_lsp_knows_the_transport_and_only_store_the_database() {
    for (module, file) in source_files() {
        let uses = |name: &str| file.uses.iter().any(|path| path[0] == name);
        assert!(module[0] == "lsp" || !(uses("tower_lsp") || uses("lsp_types")), "{module:?}");
        assert!(matches!(module[0].as_str(), "store" | "agents") || !uses("rusqlite"), "{module:?}");
    }
}

#[test]
fn an_agent_is_named_only_in_its_own_folder_and_in_the_registry() {
    let files = source_files();
    let agents: Vec<&String> = files
        .keys()
        .filter(|module| module.len() == 3 && module[0] == "agents" && module[2] == "agent")
        .map(|module| &module[1])
        .collect();
    assert!(agents.len() >= 4, "{agents:?}");
    let mut outside = Vec::new();
    for agent in agents {
        let is_own = |module: &ModulePath| module.starts_with(&["agents".to_owned(), agent.clone()]);
        for (from, to) in imports() {
            if is_own(&to) && !is_own(&from) && from != ["agents", "registry"] {
                outside.push(format!("{} uses {}", from.join("/"), to.join("/")));
            }
        }
        let quoted_name = format!("\"{}\"", agent.replace('_', "-"));
        // The format of pi's messages has the same name as the agent.
        for (module, _) in
            files.iter().filter(|(module, file)| file.text.contains(&quoted_name) && module[0] != "format")
        {
            if !is_own(module) {
                outside.push(format!("{} has {quoted_name}", module.join("/")));
            }
        }
    }
    assert!(outside.is_empty(), "{outside:#?}");
}

#[test]
fn the_protocol_document_has_every_method_and_setting() {
    let document = std::fs::read_to_string(root().join("docs/protocol.md")).unwrap();
    let first_cells = document.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("` |")?.0));
    let documented: BTreeSet<&str> = first_cells.collect();
    let sandbox = crate::support::Sandbox::new();
    let mut server = crate::support::Client::spawn(sandbox.command());
    let capabilities = server.initialize(&sandbox.project(), serde_json::json!({}))["capabilities"].take();
    let methods = capabilities["experimental"]["compaction"]["methods"].as_array().unwrap();
    let methods: BTreeSet<&str> = methods.iter().map(|method| method.as_str().unwrap()).collect();
    assert_eq!(methods, documented.iter().copied().filter(|name| name.contains('/')).collect());
    for setting in sandbox.json(&["settings"]).as_object().unwrap().keys() {
        assert!(documented.contains(setting.as_str()), "{setting}");
    }
}
