//! Makes the protocol's JSON Schema from the Rust types, and fails if the one in the npm package differs.
//!
//! Only tests compile this. `packages/generate` runs it to write the schema and the TypeScript types.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, RestrictFormats};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::editor;
use super::editor_model::{CompleteParams, CompleteResult};
use crate::api::agents::*;
use crate::api::editor::*;
use crate::api::events::JobStatus;
use crate::api::params::*;
use crate::api::results::*;
use crate::api::usage::Usage;
use crate::engine::methods::{self, ConversationAddress};
use crate::install::{DoctorReport, InstallReport, UninstallReport};
use crate::settings::Settings;
use crate::store::ConversationKey;

const SCHEMA_FILE: &str = "packages/npm/protocol.schema.json";

fn protocol() -> Protocol {
    let mut protocol = Protocol::new();
    protocol.request::<MessagesParams, AppendResult>("conversation/append");
    protocol.request::<MessagesParams, SyncResult>("conversation/sync");
    protocol.request::<ContextParams, ContextResult>("conversation/context");
    protocol.request_without_params::<Usage>("conversation/usage");
    protocol.request::<UpdateParams, UpdateResult>("conversation/update");
    protocol.request::<ListParams, ListResult>("conversation/list");
    protocol.request_without_params::<()>("conversation/delete");
    protocol.request::<PinParams, PinResult>("conversation/pin");
    protocol.request::<UnpinParams, ()>("conversation/unpin");
    protocol.request::<RecallParams, RecallResult>("conversation/recall");
    protocol.request::<RecallToolParams, RecallToolResult>("conversation/recallTool");
    protocol.request::<ImportParams, Usage>("conversation/import");
    protocol.request::<ExportParams, ExportResult>("conversation/export");
    protocol.request_without_params::<ResumeResult>("conversation/resume");
    protocol.request_without_params::<DiscardForkResult>("conversation/discardFork");
    protocol.request_without_params::<MemoryResult>("conversation/memory");
    protocol.request::<RunParamsWithProgress, ResultWithTarget<CompactionOutcome>>("compaction/run");
    protocol.request::<ApplyParams, ResultWithTarget<CompactionOutcome>>("compaction/apply");
    protocol.request::<MicrocompactParams, ResultWithTarget<MicrocompactResult>>("compaction/microcompact");
    protocol.request::<UndoParams, ResultWithTarget<UndoResult>>("compaction/undo");
    protocol.request::<HistoryParams, HistoryResult>("compaction/history");
    protocol.request_without_params::<CancelRequestResult>("agent/cancelRequest");
    protocol.request::<SetupParams, SetupResult<InstallReport>>("agent/install");
    protocol.request::<SetupParams, SetupResult<UninstallReport>>("agent/uninstall");
    protocol.request_without_params::<SetupResult<DoctorReport>>("agent/doctor");
    protocol.request::<RecordOfferParams, RecordOfferResult>("agent/recordOffer");
    protocol.request::<WatchParams, WatchResult>("editor/watch");
    protocol.request::<TerminalsParams, TerminalsResult>("editor/terminals");
    protocol.request::<TerminalsParams, ResumeInTerminal>("editor/resume");

    protocol.notification::<Usage>("context/usage");
    protocol.notification::<JobStatus>("compaction/status");
    protocol.notification::<ConversationKey>("conversation/removed");
    protocol.notification::<RequestEnded>("agent/requestEnded");
    protocol.notification::<DescribedUsage>("editor/conversation");
    protocol.notification::<Notice>("editor/notice");
    protocol.server_request::<CompleteParams, CompleteResult>("compaction/complete");
    protocol
}

/// What every request may carry.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
struct CommonParams {
    #[serde(flatten)]
    address: ConversationAddress,
    /// The user asked for this, and is to be told in `editor/notice` how it ended.
    for_user: Option<bool>,
}

#[derive(JsonSchema)]
#[serde(rename = "RunParams", rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
struct RunParamsWithProgress {
    #[serde(flatten)]
    params: RunParams,
    /// The token under which the server reports in `$/progress`.
    work_done_token: Option<String>,
}

/// A field can be optional in what the server reads and always present in what it writes, so each has its generator.
struct Protocol {
    read: SchemaGenerator,
    written: SchemaGenerator,
    requests: Map<String, Value>,
    notifications: Map<String, Value>,
    server_requests: Map<String, Value>,
}

impl Protocol {
    fn new() -> Self {
        let settings = SchemaSettings::draft07()
            .with_transform(RestrictFormats::default())
            .with_transform(RecursiveTransform(without_null_default));
        Self {
            read: settings.clone().for_deserialize().into_generator(),
            written: settings.for_serialize().with_transform(RecursiveTransform(absent_is_not_null)).into_generator(),
            requests: Map::new(),
            notifications: Map::new(),
            server_requests: Map::new(),
        }
    }

    fn request<Params: JsonSchema, Result: JsonSchema>(&mut self, method: &str) {
        let params = json!({"allOf": [self.read.subschema_for::<CommonParams>(), self.read.subschema_for::<Params>()]});
        self.requests.insert(method.into(), exchange(params, self.written.subschema_for::<Result>()));
    }

    fn request_without_params<Result: JsonSchema>(&mut self, method: &str) {
        let params = self.read.subschema_for::<CommonParams>();
        self.requests.insert(method.into(), exchange(params.into(), self.written.subschema_for::<Result>()));
    }

    fn notification<Params: JsonSchema>(&mut self, method: &str) {
        self.notifications.insert(method.into(), self.written.subschema_for::<Params>().into());
    }

    fn server_request<Params: JsonSchema, Result: JsonSchema>(&mut self, method: &str) {
        let (params, result) = (self.written.subschema_for::<Params>(), self.read.subschema_for::<Result>());
        self.server_requests.insert(method.into(), exchange(params.into(), result));
    }

    fn into_schema(mut self) -> Value {
        let settings = self.written.subschema_for::<Settings>();
        // The server reads all that it writes, so the written form serves for a type that goes both ways.
        let mut definitions = self.read.take_definitions(true);
        definitions.extend(self.written.take_definitions(true));
        definitions.insert("Requests".into(), object(self.requests));
        definitions.insert("Notifications".into(), object(self.notifications));
        definitions.insert("ServerRequests".into(), object(self.server_requests));
        definitions.sort_keys();
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Protocol",
            "description": "What compaction-ls takes and returns, by method.",
            "type": "object",
            "properties": {
                "requests": {"$ref": "#/definitions/Requests"},
                "notifications": {"$ref": "#/definitions/Notifications"},
                "serverRequests": {"$ref": "#/definitions/ServerRequests"},
                "settings": settings,
            },
            "definitions": definitions,
        })
    }
}

fn exchange(params: Value, result: Schema) -> Value {
    object(Map::from_iter([("params".into(), params), ("result".into(), result.into())]))
}

fn object(properties: Map<String, Value>) -> Value {
    json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties})
}

/// Such a default says nothing, and makes the generator of TypeScript take any value for an object.
fn without_null_default(schema: &mut Schema) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}

/// schemars allows null for every `Option`, also where serde leaves the field out and so never writes null.
fn absent_is_not_null(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (_, property) in properties.iter_mut().filter(|(name, _)| !required.iter().any(|other| other == *name)) {
        if let Some([only, null]) = property["type"].as_array().map(Vec::as_slice)
            && null == "null"
        {
            property["type"] = only.clone();
        }
        if let Some(Value::Array(choices)) = property.get_mut("anyOf") {
            choices.retain(|choice| choice["type"] != "null");
        }
    }
}

#[test]
fn every_method_has_its_types() {
    let typed: BTreeSet<String> = protocol().requests.into_iter().map(|(method, _)| method).collect();
    let served: BTreeSet<String> =
        methods::ALL.iter().map(|method| method.0).chain(editor::METHODS).map(str::to_owned).collect();
    assert_eq!(typed, served, "add the method to src/lsp/schema.rs");
}

#[test]
fn the_schema_in_the_npm_package_is_that_of_the_types() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(SCHEMA_FILE);
    let schema = protocol().into_schema();
    if std::env::var_os("COMPACTION_LS_WRITE_SCHEMA").is_some() {
        std::fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(committed == schema, "{SCHEMA_FILE} is out of date. Run packages/generate.");
}
