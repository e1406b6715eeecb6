use serde_json::json;

use super::assert_no_panic;
use super::mutate::Mutator;
use crate::support::stress::{Trace, seeds};
use crate::support::{Sandbox, framed, read_frame};

#[test]
fn mutated_frames_never_stop_the_server() {
    let sandbox = Sandbox::new();
    let folder = json!({"uri": crate::support::uri(&sandbox.project()), "name": "project"});
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}});
    let valid = [
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {}, "workspaceFolders": [folder]}}),
        json!({"id": 2, "method": "conversation/usage", "params": {"workspace": folder["uri"], "conversation": "é"}}),
        json!({"id": "3", "method": "compaction/run", "params": {"workDoneToken": 1}}),
        json!({"id": 4, "method": "workspace/executeCommand", "params": {"command": "compaction.usage", "arguments": [{}]}}),
        json!({"id": 5, "method": "textDocument/codeAction", "params": {"textDocument": folder, "range": range, "context": {"diagnostics": []}}}),
        json!({"method": "$/cancelRequest", "params": {"id": 2}}),
        json!({"method": "workspace/didChangeWorkspaceFolders", "params": {"event": {"added": [folder], "removed": [folder]}}}),
        json!({"method": "workspace/didChangeConfiguration", "params": {"settings": {"compaction": {"keepRecentTokens": 5, "contextWindows": {"a": 1}}}}}),
        json!({"id": 0, "result": {"text": "Late."}}),
        json!({"id": 0, "error": {"code": -32800, "message": "Cancelled."}}),
    ];
    for seed in seeds(20) {
        let (mut mutator, _trace) = (Mutator::new(seed, &valid), Trace(vec![format!("seed {seed}")]));
        // After a false length, later frames may be taken for its body.
        let true_lengths = seed % 2 == 0;
        let mut input = framed(mutator.value(&valid[0]).to_string().as_bytes());
        input.extend(framed(valid[0].to_string().as_bytes()));
        for _ in 0..100 {
            let message = mutator.random.choice(&valid).unwrap();
            input.extend(match mutator.random.usize(..3) {
                0 => framed(mutator.value(message).to_string().as_bytes()),
                1 if !true_lengths => mutator.bytes(&framed(message.to_string().as_bytes())),
                _ => framed(&mutator.bytes(message.to_string().as_bytes())),
            });
        }
        input.extend(framed(br#"{"id":"last","method":"conversation/usage"}"#));

        let output = sandbox.run_with_input(&[], &input);
        assert!(output.status.success(), "{}", output.status);
        assert_no_panic(&String::from_utf8_lossy(&output.stderr));
        let mut written = &output.stdout[..];
        let replies: Vec<_> = std::iter::from_fn(|| read_frame(&mut written)).collect();
        assert!(!true_lengths || replies.iter().any(|reply| reply["id"] == "last" && reply["result"].is_object()));
    }
}
