//! Players' tokens: short-lived JWTs, signed with HS256, that name an account.

use std::time::Duration;

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::{Deserialize, Serialize};
use throng_proto::{Code, v1::Refusal};

use crate::secret::Secret;

const AUDIENCE: &str = "throng";
const GAME_MASTER: &str = "gm";
const MAX_ACCOUNT_BYTES: usize = 128;
/// For clocks that differ between the login service and the gateway.
const LEEWAY_SECONDS: u64 = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub account: String,
    pub game_master: bool,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    sub: String,
    exp: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    #[serde(skip_deserializing)]
    aud: &'static str,
}

impl Identity {
    pub fn sign(&self, secret: &Secret, lifetime: Duration) -> String {
        self.sign_until(
            secret,
            jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs()),
        )
    }

    pub fn sign_until(&self, secret: &Secret, unix_seconds: u64) -> String {
        let role = self.game_master.then(|| GAME_MASTER.to_owned());
        let claims = Claims { sub: self.account.clone(), exp: unix_seconds, role, aud: AUDIENCE };
        let key = EncodingKey::from_secret(secret.expose().as_bytes())
            .expect("a secret is long enough for HS256");
        jsonwebtoken::encode(&Header::default(), &claims, &key)
            .expect("HS256 takes any key and these claims")
    }

    /// The unsigned token that `throng dev` takes.
    pub fn guest_token(&self) -> String {
        format!("{}:{}", if self.game_master { GAME_MASTER } else { "guest" }, self.account)
    }
}

pub struct Verifier {
    key: Option<DecodingKey>,
    validation: Validation,
    guests: bool,
}

impl Verifier {
    pub fn new(secret: Option<&Secret>, guests: bool) -> Self {
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[AUDIENCE]);
        validation.set_required_spec_claims(&["aud", "exp", "sub"]);
        (validation.leeway, validation.validate_nbf) = (LEEWAY_SECONDS, true);
        let key = secret.map(|secret| {
            DecodingKey::from_secret(secret.expose().as_bytes())
                .expect("a secret is long enough for HS256")
        });
        Self { key, validation, guests }
    }

    pub fn verify(&self, token: &str) -> Result<Identity, Refusal> {
        let identity = match (token.split_once(':'), &self.key) {
            (Some((role @ ("guest" | GAME_MASTER), name)), _) if self.guests => {
                // The prefix keeps guests out of the accounts of a real login service.
                Identity { account: format!("guest:{name}"), game_master: role == GAME_MASTER }
            }
            (Some(_), Some(_)) => {
                return Err(Code::BAD_TOKEN
                    .because("this is no JWT, nor a guest token that is allowed here"));
            }
            (_, None) => {
                return Err(
                    Code::BAD_TOKEN.because("this server takes only guests; send guest:NAME")
                );
            }
            (None, Some(key)) => {
                let claims = jsonwebtoken::decode::<Claims>(token, key, &self.validation)
                    .map_err(refuse)?
                    .claims;
                Identity {
                    account: claims.sub,
                    game_master: claims.role.as_deref() == Some(GAME_MASTER),
                }
            }
        };
        if !(1..=MAX_ACCOUNT_BYTES).contains(&identity.account.len())
            || identity.account.contains(char::is_control)
        {
            let rule =
                format!("an account is 1 to {MAX_ACCOUNT_BYTES} bytes, without control characters");
            return Err(Code::BAD_TOKEN.because(rule));
        }
        Ok(identity)
    }
}

fn refuse(error: jsonwebtoken::errors::Error) -> Refusal {
    match error.kind() {
        ErrorKind::ExpiredSignature => {
            Code::TOKEN_EXPIRED.because("ask the login service for a new token")
        }
        ErrorKind::InvalidAudience => {
            Code::BAD_TOKEN.because(format!("the aud claim must be {AUDIENCE:?}"))
        }
        _ => Code::BAD_TOKEN.because(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(verifier: &Verifier, token: &str) -> Code {
        Code(verifier.verify(token).unwrap_err().code)
    }

    #[test]
    fn only_a_fresh_token_under_the_right_secret_passes() {
        let secret = Secret::random();
        let verifier = Verifier::new(Some(&secret), false);
        let ada = Identity { account: "ada".into(), game_master: true };
        let minute = Duration::from_secs(60);
        assert_eq!(verifier.verify(&ada.sign(&secret, minute)), Ok(ada.clone()));
        assert_eq!(code(&verifier, &ada.sign(&Secret::random(), minute)), Code::BAD_TOKEN);
        assert_eq!(code(&verifier, &ada.sign_until(&secret, 1000)), Code::TOKEN_EXPIRED);
        assert_eq!(code(&verifier, &ada.guest_token()), Code::BAD_TOKEN);
        assert_eq!(code(&verifier, ""), Code::BAD_TOKEN);
    }

    #[test]
    fn guests_get_accounts_of_their_own() {
        let verifier = Verifier::new(None, true);
        assert_eq!(
            verifier.verify("guest:ada"),
            Ok(Identity { account: "guest:ada".into(), game_master: false })
        );
        assert!(verifier.verify("gm:ada").unwrap().game_master);
        assert_eq!(code(&verifier, "guest:a\0b"), Code::BAD_TOKEN);
    }

    #[test]
    fn an_account_has_1_to_128_bytes_and_a_token_is_refused_6_s_after_its_end() {
        let secret = Secret::random();
        let verifier = Verifier::new(Some(&secret), false);
        let token = |bytes: usize, until: u64| {
            Identity { account: "a".repeat(bytes), game_master: false }.sign_until(&secret, until)
        };
        let now = jsonwebtoken::get_current_timestamp();
        assert!(verifier.verify(&token(128, now + 600)).is_ok());
        for bytes in [0, 129] {
            assert_eq!(code(&verifier, &token(bytes, now + 600)), Code::BAD_TOKEN);
        }
        assert_eq!(code(&verifier, &token(1, now - 6)), Code::TOKEN_EXPIRED);
    }
}
