//! The wire: what editors really send, and what must not stop the server.

mod folders;
mod frames;
mod lifetime;
mod order;
mod slow;
