//! The connection to GDB.

use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use gdbstub::conn::Connection;

/// How long GDB gets to hang up first.
const LINGER: Duration = Duration::from_millis(500);

pub struct Link {
    reader: BufReader<TcpStream>,
    writer: BufWriter<TcpStream>,
}

impl Link {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { reader: BufReader::new(stream.try_clone()?), writer: BufWriter::new(stream) })
    }

    /// Waits for GDB's next byte.
    pub fn receive(&mut self) -> io::Result<u8> {
        self.writer.flush()?;
        let mut byte = [0];
        self.reader.read_exact(&mut byte).map(|()| byte[0])
    }

    /// GDB's next byte, if it has arrived.
    pub fn poll(&mut self) -> io::Result<Option<u8>> {
        self.writer.flush()?;
        self.reader.get_ref().set_nonblocking(true)?;
        let received = self.receive();
        self.reader.get_ref().set_nonblocking(false)?;
        match received {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            received => received.map(Some),
        }
    }

    /// Shows a line on GDB's console, which it allows only while the program runs.
    pub fn say(&mut self, line: &str) -> io::Result<()> {
        self.send(&format!("O{}", hex::encode(format!("{line}\n"))))
    }

    /// Sends a packet that gdbstub has no call for.
    pub fn send(&mut self, body: &str) -> io::Result<()> {
        let checksum = body.bytes().fold(0, u8::wrapping_add);
        write!(self.writer, "${body}#{checksum:02x}")
    }

    /// Hangs up. Closing with an acknowledgement unread could discard the last reply.
    pub fn close(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        self.writer.get_ref().shutdown(Shutdown::Write)?;
        self.reader.get_ref().set_read_timeout(Some(LINGER))?;
        io::copy(&mut self.reader.by_ref().take(16), &mut io::sink()).map(drop)
    }
}

impl Connection for Link {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.writer.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
