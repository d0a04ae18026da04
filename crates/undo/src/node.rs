//! What is at a path, and how that is stored. A folder's listing is stored under its hash, as a file's text is, so an
//! unchanged folder is neither written nor compared again.

use std::fs::Metadata;

use crate::system;

pub type Hash = [u8; 32];

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Absent,
    File(File),
    Link(Vec<u8>),
    Folder(Folder),
    /// Something is there, but it cannot be given back. `version` is 0 unless it is a file.
    Unsaved {
        gap: Gap,
        version: u64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct File {
    pub mode: u32,
    pub size: u64,
    pub hash: Hash,
    /// Stands for its size, its inode and the time of its last write.
    pub(crate) version: u64,
    /// Its ctime. It is 0 if that was so recent that another write could have left it the same.
    pub(crate) changed: u64,
    /// The same under any name that it is moved to. It is 0 if the system does not tell.
    pub(crate) origin: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Folder {
    pub mode: u32,
    /// Absent if what it holds was not looked at.
    pub listing: Option<Hash>,
    /// Whether anything below it is unsaved.
    pub has_gaps: bool,
    /// Its ctime, if its files never change, and otherwise 0.
    pub changed: u64,
}

/// Why something was not saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    TooLarge,
    /// A build or an install makes it again.
    Rebuilt,
    NoRoom,
    Unreadable,
    /// A socket, a pipe or a device.
    Special,
    /// A home folder, a root, or Toolbooth's own state.
    OffLimits,
}

const GAPS: [Gap; 6] = [Gap::TooLarge, Gap::Rebuilt, Gap::NoRoom, Gap::Unreadable, Gap::Special, Gap::OffLimits];

/// A folder's entries, sorted by name.
pub type Listing = Vec<(Vec<u8>, Node)>;

pub fn find<'a>(listing: &'a Listing, name: &[u8]) -> &'a Node {
    listing.binary_search_by(|(other, _)| other[..].cmp(name)).map_or(&Node::Absent, |at| &listing[at].1)
}

pub fn version(file: &Metadata) -> u64 {
    mix([file.len(), system::inode(file), system::nanoseconds(file.modified())])
}

/// Inodes are reused at once, so the time of its making is needed too.
pub fn origin(file: &Metadata) -> u64 {
    match system::inode(file) {
        0 => 0,
        inode => mix([inode, system::nanoseconds(file.created())]),
    }
}

/// Never 0. The standard hasher may change between releases, and these are stored.
fn mix<const N: usize>(numbers: [u64; N]) -> u64 {
    let step = |sum: u64, number: u64| (sum ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    numbers.into_iter().fold(1, step).max(1)
}

impl File {
    /// Whether it has not been touched since it was read.
    pub(crate) fn is_current(&self, found: &Metadata) -> bool {
        self.changed != 0 && found.is_file() && (self.changed, self.version) == (system::changed(found), version(found))
    }
}

impl Node {
    pub fn gap(gap: Gap) -> Self {
        Self::Unsaved { gap, version: 0 }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    pub fn is_absent(&self) -> bool {
        *self == Self::Absent
    }

    pub fn file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(crate) fn listing(&self) -> Option<Hash> {
        if let Self::Folder(folder) = self { folder.listing } else { None }
    }

    pub(crate) fn has_gaps(&self) -> bool {
        matches!(self, Self::Unsaved { .. } | Self::Folder(Folder { has_gaps: true, .. }))
    }

    /// Without what a folder holds.
    pub(crate) fn alone(&self) -> Self {
        match self {
            Self::Folder(folder) => Self::Folder(Folder { mode: folder.mode, ..Folder::default() }),
            other => other.clone(),
        }
    }

    /// Whether a user would see no difference. What folders hold is not compared.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(one), Self::File(other)) => (one.hash, one.mode) == (other.hash, other.mode),
            (Self::Folder(one), Self::Folder(other)) => one.mode == other.mode,
            (Self::Unsaved { version, .. }, Self::Unsaved { version: other, .. }) => version == other,
            (Self::Unsaved { version, .. }, Self::File(file)) | (Self::File(file), Self::Unsaved { version, .. }) => {
                *version != 0 && *version == file.version
            }
            _ => self == other,
        }
    }

    pub(crate) fn encoded(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        Input(bytes).node()
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Absent => out.push(0),
            Self::File(File { mode, size, hash, version, changed, origin }) => {
                out.push(1);
                out.extend(mode.to_le_bytes());
                out.extend(hash);
                [size, version, changed, origin].iter().for_each(|number| out.extend(number.to_le_bytes()));
            }
            Self::Link(target) => {
                out.push(2);
                write_text(target, out);
            }
            Self::Folder(Folder { mode, listing, has_gaps, changed }) => {
                out.push(3);
                out.extend(mode.to_le_bytes());
                out.extend(changed.to_le_bytes());
                out.extend([u8::from(*has_gaps), u8::from(listing.is_some())]);
                out.extend(listing.iter().flatten());
            }
            Self::Unsaved { gap, version } => {
                out.extend([4, *gap as u8]);
                out.extend(version.to_le_bytes());
            }
        }
    }
}

fn write_text(text: &[u8], out: &mut Vec<u8>) {
    out.extend((text.len() as u32).to_le_bytes());
    out.extend(text);
}

pub fn encode_listing(listing: &Listing) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, node) in listing {
        write_text(name, &mut bytes);
        node.write(&mut bytes);
    }
    bytes
}

pub fn decode_listing(bytes: &[u8]) -> Option<Listing> {
    let (mut input, mut listing) = (Input(bytes), Vec::new());
    while !input.0.is_empty() {
        listing.push((input.text()?, input.node()?));
    }
    Some(listing)
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*first)
    }

    fn number(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Option<Vec<u8>> {
        let length = u32::from_le_bytes(self.take()?) as usize;
        self.0.split_off(..length).map(Into::into)
    }

    fn node(&mut self) -> Option<Node> {
        Some(match self.take()? {
            [0] => Node::Absent,
            [1] => Node::File(File {
                mode: u32::from_le_bytes(self.take()?),
                hash: self.take()?,
                size: self.number()?,
                version: self.number()?,
                changed: self.number()?,
                origin: self.number()?,
            }),
            [2] => Node::Link(self.text()?),
            [3] => Node::Folder(Folder {
                mode: u32::from_le_bytes(self.take()?),
                changed: self.number()?,
                has_gaps: self.take()? == [1],
                listing: if self.take()? == [1] { Some(self.take()?) } else { None },
            }),
            [4] => Node::Unsaved { gap: *GAPS.get(usize::from(self.take::<1>()?[0]))?, version: self.number()? },
            _ => return None,
        })
    }
}
