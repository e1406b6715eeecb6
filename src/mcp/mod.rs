//! The front end for MCP clients: the tools recall and pin, on standard input and output.

mod server;
mod session;

pub use server::serve;
pub use session::DefaultSession;
