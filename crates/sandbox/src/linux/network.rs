//! The server's network. It has no interface but loopback, on which every IPv4 address counts as local. So a connection
//! to anywhere meets either one of our listeners or the kernel's refusal.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener, UdpSocket};
use std::os::fd::OwnedFd;

use libc::{BPF_B, BPF_IND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_LDX, BPF_MSH, BPF_RET, BPF_W};
use rustix::net::{AddressFamily, SocketFlags, SocketType, ipproto, socket_with};

use super::names::OWN_ADDRESS;
use super::sys::{self, instruction};

const LOOPBACK: [u8; 4] = 1_u32.to_ne_bytes();

/// Returns the name service's socket, and the one that sees refusals.
pub fn open() -> io::Result<Vec<OwnedFd>> {
    route_everything_to_loopback()?;
    Ok(vec![UdpSocket::bind((Ipv4Addr::LOCALHOST, 53))?.into(), refusals()?])
}

pub fn listen(addresses: &BTreeSet<SocketAddrV4>) -> io::Result<Vec<OwnedFd>> {
    addresses.iter().map(|address| Ok(TcpListener::bind(address)?.into())).collect()
}

/// As `ip link set lo up`, `ip address add OWN dev lo` and `ip route add local default dev lo`. Without an address of
/// its own, the C library would take the sandbox to have no IPv4.
fn route_everything_to_loopback() -> io::Result<()> {
    let socket = socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    let (inet, up) = (libc::AF_INET as u8, (libc::IFF_UP as u32).to_ne_bytes());
    let attribute = |kind: u16, value: [u8; 4]| [&8_u16.to_ne_bytes()[..], &kind.to_ne_bytes(), &value].concat();
    let link = [[0; 4], LOOPBACK, up, up].concat();
    let address = [&[inet, 32, 0, 0][..], &LOOPBACK, &attribute(libc::IFA_LOCAL, OWN_ADDRESS.octets())].concat();
    let local =
        [inet, 0, 0, 0, libc::RT_TABLE_LOCAL, libc::RTPROT_BOOT, libc::RT_SCOPE_HOST, libc::RTN_LOCAL, 0, 0, 0, 0];
    let route = [&local[..], &attribute(libc::RTA_OIF, LOOPBACK)].concat();
    for (kind, body) in [(libc::RTM_SETLINK, link), (libc::RTM_NEWADDR, address), (libc::RTM_NEWROUTE, route)] {
        let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16;
        let length = 16 + body.len() as u32;
        rustix::io::write(
            &socket,
            &[&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &body].concat(),
        )?;
        let mut reply = [0; 20];
        rustix::io::read(&socket, &mut reply)?;
        let [.., a, b, c, d] = reply;
        if let code @ ..0 = i32::from_ne_bytes([a, b, c, d]) {
            return Err(io::Error::from_raw_os_error(-code));
        }
    }
    Ok(())
}

/// Receives the packet with which the kernel refuses a connection: a reset with the sequence number 0.
fn refusals() -> io::Result<OwnedFd> {
    const RESET_AND_ACKNOWLEDGE: u32 = 0x14;
    let socket = socket_with(AddressFamily::INET, SocketType::RAW, SocketFlags::CLOEXEC, Some(ipproto::TCP))?;
    let filter = [
        // Past the IP header to TCP's flags, and then its sequence number.
        instruction(BPF_LDX | BPF_B | BPF_MSH, 0, 0, 0),
        instruction(BPF_LD | BPF_B | BPF_IND, 13, 0, 0),
        instruction(BPF_JMP | BPF_JEQ, RESET_AND_ACKNOWLEDGE, 0, 3),
        instruction(BPF_LD | BPF_W | BPF_IND, 4, 0, 0),
        instruction(BPF_JMP | BPF_JEQ, 0, 0, 1),
        instruction(BPF_RET, u32::MAX, 0, 0),
        instruction(BPF_RET, 0, 0, 0),
    ];
    sys::filter_packets(&socket, &filter).map(|()| socket)
}

/// The address that a refused connection was meant for, which is where the refusal comes from.
pub fn refused_address(packet: &[u8]) -> Option<SocketAddrV4> {
    let address: [u8; 4] = *packet.get(12..)?.first_chunk()?;
    let port = packet.get(usize::from(packet.first()? & 0x0f) * 4..)?.first_chunk()?;
    Some(SocketAddrV4::new(address.into(), u16::from_be_bytes(*port)))
}
