"""Rust: modules, crates, traits, patterns and macros."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- disk/Cargo.toml
[package]
name = "shop-disk"
--- disk/src/lib.rs
mod file;  // => @f:import
pub use crate::file::{open as open_file, File, Socket, State};  // => @b:import => @f:import

#[macro_export]
macro_rules! shout { ($a:expr) => { $a } }
--- disk/src/file.rs
pub struct File { pub size: u64 }
pub struct Socket;
pub enum State { Idle, Busy(File) }
pub trait Shut { fn shut(&self); }

impl File {
    pub fn new() -> Self { Self { size: 0 } }  // => @d:write
    pub fn close(&self) -> u64 { self.size }  // => @d:other
}
impl Socket { pub fn close(&self) {} }
impl Shut for File {  // => @c:subclass
    fn shut(&self) { self.close(); }  // => @a
}

pub fn open() -> Result<Box<File>, ()> { todo!() }

mod tests {
    use super::*;
    cases!(one, 1);
    fn opens() { assert_eq!(open().unwrap().close(), 0); }  // => @a => @b
}
--- app/Cargo.toml
[package]
name = "app"
--- app/src/main.rs
use shop_disk::{open_file, File, Socket, State};  // => @b:import

fn run(files: Vec<File>, state: State, maybe: Option<Socket>) -> Result<(), ()> {
    let it = open_file()?;  // => @b
    it.close();  // => @a
    let it = Socket;
    it.close();
    File::close(&File::new());  // => @a
    files.iter().for_each(|file| { file.close(); });  // => @a
    if let Some(socket) = maybe { socket.close() }
    match state {
        State::Busy(file) => file.close(),  // => @a => @e:other
        State::Idle => shout!(0),  // => @g
    };
    unknown().close();  // ~> @a
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "File.close", ""),
        ("b", "file::open", ""),
        ("c", "Shut", "subclass"),
        ("d", "File.size", ""),
        ("e", "State.Busy", ""),
        ("f", "disk/src/file.rs", ""),
        ("g", "shout", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)
