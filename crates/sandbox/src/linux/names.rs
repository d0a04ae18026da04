//! The sandbox's own name service. It gives each name a made-up address, so that the address of a connection tells which
//! name was meant. No lookup leaves the sandbox.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddrV4};

use crate::host::read_name;
use crate::profile::Profile;

/// The sandbox's own address, which the made-up ones follow. They must look public, since a server that fetches URLs
/// refuses every private or reserved range. They mean nothing outside the sandbox.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(28, 0, 0, 1);
const MAX_NAMES: usize = 16_384;
const HEADER: usize = 12;
const ADDRESS_QUESTION: [u8; 4] = [0, 1, 0, 1];
const NO_SUCH_NAME: u8 = 3;

/// In the order of their addresses.
pub struct Names(Vec<String>);

impl Names {
    /// The profile's names come first, so their addresses are known before the start.
    pub fn new(profile: &Profile) -> Self {
        let mut names = Self(Vec::new());
        profile.hosts.iter().filter(|host| !host.is_pattern()).for_each(|host| _ = names.address(host.name()));
        names
    }

    /// Where the way out must listen. To any other address or port, the kernel refuses a connection by itself.
    pub fn listeners(mut self, profile: &Profile) -> BTreeSet<SocketAddrV4> {
        let mut all = BTreeSet::new();
        for host in &profile.hosts {
            let address = if host.is_pattern() { Some(Ipv4Addr::UNSPECIFIED) } else { self.address(host.name()) };
            all.extend(
                address
                    .iter()
                    .flat_map(|&address| host.ports().iter().map(move |&port| SocketAddrV4::new(address, port))),
            );
        }
        let is_covered = |one: &SocketAddrV4| {
            !one.ip().is_unspecified() && all.contains(&SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, one.port()))
        };
        all.iter().filter(|one| !is_covered(one)).copied().collect()
    }

    /// The name that the address was made up for, or else the address itself.
    pub fn name(&self, address: Ipv4Addr) -> String {
        let place = address.to_bits().wrapping_sub(OWN_ADDRESS.to_bits() + 1);
        self.0.get(place as usize).cloned().unwrap_or_else(|| address.to_string())
    }

    fn address(&mut self, name: &str) -> Option<Ipv4Addr> {
        if let Some(address) = name.parse().ok().or((name == "localhost").then_some(Ipv4Addr::LOCALHOST)) {
            return Some(address);
        }
        let place = self.0.iter().position(|known| known == name).or_else(|| {
            (self.0.len() < MAX_NAMES).then(|| {
                self.0.push(name.into());
                self.0.len() - 1
            })
        })?;
        Some(Ipv4Addr::from_bits(OWN_ADDRESS.to_bits() + 1 + place as u32))
    }

    /// The reply to a DNS query (RFC 1035). A name has one IPv4 address, and no other record.
    pub fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let (mut labels, mut end) = (Vec::new(), HEADER);
        while let length @ 1.. = usize::from(*query.get(end)?) {
            labels.push(String::from_utf8_lossy(query.get(end + 1..=end + length)?));
            end += length + 1;
        }
        let mut reply = query.get(..end + 5)?.to_vec();
        let address = read_name(&labels.join(".")).and_then(|name| self.address(&name));
        let record = address.filter(|_| reply.ends_with(&ADDRESS_QUESTION));
        let code = if address.is_some() { 0 } else { NO_SUCH_NAME };
        reply[2..HEADER].copy_from_slice(&[0x85, 0x80 | code, 0, 1, 0, record.is_some().into(), 0, 0, 0, 0]);
        if let Some(address) = record {
            // The question's name, its type and class, an hour to live, and four bytes.
            reply.extend(
                [&[0xc0, HEADER as u8][..], &ADDRESS_QUESTION, &[0, 0, 0x0e, 0x10, 0, 4], &address.octets()].concat(),
            );
        }
        Some(reply)
    }
}

#[test]
fn a_query_that_is_cut_short_anywhere_gets_no_answer() {
    let query = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x03API\x07example\0\0\x01\0\x01";
    let mut names = Names(Vec::new());
    assert!((0..query.len()).all(|length| names.answer(&query[..length]).is_none()));
    assert!(names.answer(query).unwrap().ends_with(&[28, 0, 0, 2]));
    assert_eq!(names.name(Ipv4Addr::new(28, 0, 0, 2)), "api.example");
}
