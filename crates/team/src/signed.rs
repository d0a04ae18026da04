//! A baseline with its signature. Nothing reads the one before the other has been checked.

use std::sync::Arc;

use minisign_verify::{Error, PublicKey, Signature};
use toolbooth_core::text::decode;
use toolbooth_policy::{Policy, Team};

#[derive(PartialEq)]
pub struct Signed {
    pub content: Vec<u8>,
    pub signature: Vec<u8>,
}

/// A baseline that one of the team's keys has signed.
pub struct Checked {
    pub signed: Signed,
    pub team: Team,
    pub policy: Arc<Policy>,
}

/// The key in what was pasted, which may be all of a `.pub` file. The error does not repeat it: it may be a secret one.
pub fn public_key(pasted: &str) -> Result<String, String> {
    let key = pasted.split_whitespace().last().filter(|key| PublicKey::from_base64(key).is_ok());
    let wrong = "That is not a minisign public key. Give the last line of the team's `.pub` file: 56 characters that start with `RW`.";
    key.map(Into::into).ok_or_else(|| wrong.into())
}

impl Signed {
    /// Off the gateway's thread, since a large policy takes a while and calls must go on.
    pub async fn check(self, keys: &[String]) -> Result<Checked, String> {
        let keys = keys.to_vec();
        let checking = tokio::task::spawn_blocking(move || {
            self.verify(&keys)?;
            let parsed = toolbooth_policy::parse_baseline(&self.content);
            let mistake = |rejected| format!("It is signed, but has a mistake on {rejected}.").replace("?.", "?");
            let policy = parsed.map_err(mistake)?.policy;
            let team = policy.team().cloned().ok_or("It names no team.")?;
            Ok(Checked { signed: self, team, policy: policy.into() })
        });
        checking.await.unwrap_or_else(|_| Err("It cannot be read.".into()))
    }

    fn verify(&self, keys: &[String]) -> Result<(), String> {
        let signature = decode(&self.signature).and_then(|(text, _)| Signature::decode(&text).ok());
        let signature = signature.ok_or(
            "Its `.minisig` file is not a signature. Whoever publishes it makes one with `minisign -S -m FILE`.",
        )?;
        let keys = keys.iter().filter_map(|key| PublicKey::from_base64(key).ok());
        let mut verdicts = keys.map(|key| key.verify(&self.content, &signature, true));
        match verdicts.find(|verdict| !matches!(verdict, Err(Error::UnexpectedKeyId))) {
            Some(Ok(())) => Ok(()),
            Some(Err(_)) => {
                Err("It does not match its signature: it has been changed since it was signed, if only in \
                                 its line ends. Whoever publishes it must sign it again."
                    .into())
            }
            None => {
                Err("It is signed with another key than the team's. Check the key with whoever publishes it.".into())
            }
        }
    }
}
