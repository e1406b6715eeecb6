//! Proxies and certificates. Every server here listens on loopback.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::json;

use super::*;

/// No resolver knows this name, so only a proxy can take a request for it.
const BEHIND_PROXY: &str = "http://model.invalid/v1";

/// Serves each connection on a thread of its own, and returns the address.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
    address
}

/// A SOCKS5 proxy that connects everybody to `model`.
fn socks_proxy(model: &ModelServer) -> String {
    let target = model.origin.trim_start_matches("http://").to_owned();
    listen(move |mut client| {
        let mut greeting = [0; 2];
        client.read_exact(&mut greeting)?;
        client.read_exact(&mut vec![0; greeting[1].into()])?;
        client.write_all(&[5, 0])?;
        // The request's fifth byte is the length of the host name, which the port follows.
        let mut request = [0; 5];
        client.read_exact(&mut request)?;
        client.read_exact(&mut vec![0; usize::from(request[4]) + 2])?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let mut server = TcpStream::connect(&target)?;
        let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from_client, &mut to_server));
        io::copy(&mut server, &mut client)?;
        client.shutdown(std::net::Shutdown::Both)
    })
}

#[test]
fn a_remote_model_is_reached_through_an_http_or_socks_proxy() {
    each(["HTTP_PROXY", "ALL_PROXY"], |variable| {
        let model = ModelServer::answering([good()]);
        let proxy =
            if variable == "ALL_PROXY" { format!("socks5h://{}", socks_proxy(&model)) } else { model.origin.clone() };
        let sandbox = Sandbox::new().with_variable(variable, &proxy);
        let outcome =
            talking(&sandbox, &model, json!({"provider": {"api": "openai", "baseUrl": BEHIND_PROXY}})).compact();
        assert_eq!(outcome["summarizer"], "model", "{}", outcome["warnings"]);
        assert_eq!(model.requests()[0].headers["host"], "model.invalid");
    });
}

#[test]
fn no_spelling_of_a_loopback_address_goes_through_a_proxy() {
    each(["127.0.0.1", "localhost", "LOCALHOST"], |host| {
        let (model, elsewhere) = (ModelServer::answering([good()]), ModelServer::answering([good()]));
        let sandbox = Sandbox::new().with_variable("ALL_PROXY", &format!("socks5h://{}", socks_proxy(&elsewhere)));
        let base = format!("{}/v1", model.origin.replace("127.0.0.1", host));
        talking(&sandbox, &model, json!({"provider": {"api": "openai", "baseUrl": base}})).compact();
        assert_eq!((model.requests().len(), elsewhere.requests().len()), (1, 0), "{host}");
    });
}

/// Elsewhere the system's own store decides, and `SSL_CERT_FILE` is not read.
#[cfg(target_os = "linux")]
#[test]
fn an_unknown_certificate_authority_is_named_and_a_known_one_is_accepted() {
    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, PrivateKeyDer};

    // Both are self-signed for 127.0.0.1, with the Ed25519 key whose 32 bytes are all 7.
    let (own, other) =
        (include_str!("../../fixtures/certificates/own.pem"), include_str!("../../fixtures/certificates/other.pem"));
    let pkcs8_header = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];
    let key = PrivateKeyDer::Pkcs8([&pkcs8_header[..], &[7; 32]].concat().into());
    let chain = vec![CertificateDer::from_pem_slice(own.as_bytes()).unwrap()];
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = builder.with_no_client_auth().with_single_cert(chain, key);
    let config = Arc::new(config.unwrap());
    let address = listen(move |stream| {
        let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::clone(&config)).unwrap(), stream);
        let chunk = json!({"choices": [{"delta": {"content": reply(STORY)}, "finish_reason": "stop"}]});
        let body = format!("data: {chunk}\n\ndata: [DONE]\n\n");
        stream.read_exact(&mut [0])?;
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
        io::copy(&mut stream, &mut io::sink()).map(drop)
    });
    let compact = |trusted: &str| {
        let sandbox = Sandbox::new();
        let file = sandbox.write("trusted.pem", trusted);
        let sandbox = sandbox.with_variable("SSL_CERT_FILE", &file);
        let mut client =
            sandbox.server_with(json!({"provider": {"api": "openai", "baseUrl": format!("https://{address}/v1")}}));
        client.append(&turns(0..3));
        client.compact()
    };
    let warnings = &compact(other)["warnings"];
    assert_holds(warnings, "certificate authority is unknown");
    assert!(!warnings.to_string().contains("baseUrl"), "{warnings}");
    let outcome = compact(own);
    assert_eq!(outcome["summarizer"], "model", "{}", outcome["warnings"]);
}
