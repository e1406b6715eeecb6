//! No input makes the real handlers panic, so these tests bring their own.

use std::io::{Cursor, Seek};

use futures::FutureExt;
use serde_json::{Value, json};

use super::transport::frames::{Frame, FrameReader};
use super::transport::output::FrameWriter;
use crate::engine::methods::{self, Method};
use crate::settings::AppPaths;

const FAULTY: &[Method] = &[
    ("panic/atOnce", |_| panic!()),
    ("panic/later", |_| Ok(tokio::task::yield_now().map(|()| panic!()).boxed())),
    ("panic/inQueue", |call| Ok(call.queue().call(|_| panic!()).boxed())),
];

#[tokio::test]
async fn a_handler_that_panics_fails_its_own_request_and_loses_nothing() {
    let names = ["initialize", "conversation/append", FAULTY[0].0, FAULTY[1].0, FAULTY[2].0, "conversation/context"];
    let messages = json!([{"role": "user", "content": "Before the fault."}]);
    let frames = names.iter().enumerate().map(|(id, method)| {
        let body = json!({"id": id, "method": method, "params": {"messages": messages}}).to_string();
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    });
    let (folder, mut written) = (tempfile::tempdir().unwrap(), tempfile::tempfile().unwrap());
    let (input, output) = (Cursor::new(frames.collect::<String>()), FrameWriter::start(written.try_clone().unwrap()));
    let paths = AppPaths::find(Some(folder.path().to_owned())).unwrap();
    super::serve::run_on(input, output, &paths, &[methods::ALL, FAULTY].concat()).await;

    written.rewind().unwrap();
    let (mut frames, mut replies) = (FrameReader::new(written), Vec::<Value>::new());
    while let Ok(Frame::Body(body)) = frames.read() {
        replies.push(serde_json::from_slice(&body).unwrap());
    }
    let reply = |id: usize| replies.iter().find(|reply| reply["id"] == id).unwrap();
    assert_eq!([2, 3, 4].map(|id| reply(id)["error"]["code"].clone()), [-32603; 3]);
    assert_eq!(reply(5)["result"]["messages"], messages);
}
