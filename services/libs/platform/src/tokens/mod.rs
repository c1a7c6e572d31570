//! Players' tokens: short-lived JWTs that name an account. The studio signs them with a shared secret,
//! or an identity provider does with keys that it publishes.

mod key_set;
mod provider;

use std::time::Duration;

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde_json::json;
use throng_proto::{Claims, Code, v1::Refusal};

pub use self::{
    key_set::KeySource,
    provider::{Provider, ProviderSettings},
};
use crate::secret::Secret;

const AUDIENCE: &str = "throng";
const ROLE: &str = "role";
const GAME_MASTER: &str = "gm";
const MAX_ACCOUNT_BYTES: usize = 128;
/// For clocks that differ between the login service and the gateway.
const LEEWAY_SECONDS: u64 = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub account: String,
    pub game_master: bool,
}

/// What a token that has passed says.
#[derive(Clone, Debug, PartialEq)]
pub struct Verified {
    pub identity: Identity,
    /// Its payload, as JSON.
    pub claims: String,
    /// Set for a game master whose role ends with the token, as a provider's does.
    pub role_ends_unix_seconds: Option<u64>,
}

impl Verified {
    /// For someone who shows no signed token.
    pub fn without_claims(account: String, game_master: bool) -> Self {
        let identity = Identity { account, game_master };
        Self { identity, claims: "{}".to_owned(), role_ends_unix_seconds: None }
    }

    fn new(claims: &Claims, game_master: bool) -> Self {
        let account = claims.0["sub"].as_str().unwrap_or_default().to_owned();
        Self { claims: claims.0.to_string(), ..Self::without_claims(account, game_master) }
    }

    /// How long the game master role still lasts, if it ends.
    pub fn role_time_left(&self) -> Option<Duration> {
        let ends_ms = self.role_ends_unix_seconds?.saturating_mul(1000);
        Some(Duration::from_millis(ends_ms.saturating_sub(crate::process::unix_ms())))
    }
}

impl Identity {
    pub fn sign(&self, secret: &Secret, lifetime: Duration) -> String {
        self.sign_until(
            secret,
            jsonwebtoken::get_current_timestamp().saturating_add(lifetime.as_secs()),
        )
    }

    pub fn sign_until(&self, secret: &Secret, unix_seconds: u64) -> String {
        let mut claims = json!({ "sub": self.account, "exp": unix_seconds, "aud": AUDIENCE });
        if self.game_master {
            claims[ROLE] = GAME_MASTER.into();
        }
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
    provider: Option<Provider>,
    guests: bool,
}

impl Verifier {
    pub fn new(secret: Option<&Secret>, guests: bool) -> Self {
        let key = secret.map(|secret| {
            DecodingKey::from_secret(secret.expose().as_bytes())
                .expect("a secret is long enough for HS256")
        });
        Self { key, provider: None, guests }
    }

    #[must_use]
    pub fn with_provider(self, provider: Option<Provider>) -> Self {
        Self { provider, ..self }
    }

    /// It waits only for a provider's key that it does not know.
    pub async fn verify(&self, token: &str) -> Result<Verified, Refusal> {
        let verified = match token.split_once(':') {
            Some((role @ ("guest" | GAME_MASTER), name)) if self.guests => {
                // The prefix keeps guests out of the accounts of a real login service.
                Verified::without_claims(format!("guest:{name}"), role == GAME_MASTER)
            }
            _ if self.key.is_none() && self.provider.is_none() => {
                return Err(
                    Code::BAD_TOKEN.because("this server takes only guests; send guest:NAME")
                );
            }
            Some(_) => {
                return Err(Code::BAD_TOKEN
                    .because("this is no JWT, nor a guest token that is allowed here"));
            }
            None => self.verify_signed(token).await?,
        };
        check_account(&verified.identity.account).map_err(|rule| Code::BAD_TOKEN.because(rule))?;
        Ok(verified)
    }

    /// The algorithm only chooses between the secret and the provider. Neither takes the other's keys.
    async fn verify_signed(&self, token: &str) -> Result<Verified, Refusal> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| malformed())?;
        match (header.alg, &self.key, &self.provider) {
            (Algorithm::HS256, Some(key), _) => {
                let claims = decode(token, key, Algorithm::HS256, AUDIENCE, None)?;
                Ok(Verified::new(&claims, claims.has(ROLE, GAME_MASTER)))
            }
            (Algorithm::RS256 | Algorithm::ES256 | Algorithm::EdDSA, _, Some(provider)) => {
                provider.verify(token, &header).await
            }
            (other, ..) => Err(Code::BAD_TOKEN
                .because(format!("this server takes no tokens signed with {other:?}"))),
        }
    }
}

/// An error is the rule that it breaks.
pub fn check_account(account: &str) -> Result<(), String> {
    if (1..=MAX_ACCOUNT_BYTES).contains(&account.len()) && !account.contains(char::is_control) {
        return Ok(());
    }
    Err(format!("an account is 1 to {MAX_ACCOUNT_BYTES} bytes, without control characters"))
}

fn decode(
    token: &str,
    key: &DecodingKey,
    algorithm: Algorithm,
    audience: &str,
    issuer: Option<&str>,
) -> Result<Claims, Refusal> {
    let mut validation = Validation::new(algorithm);
    validation.set_audience(&[audience]);
    validation.set_required_spec_claims(&["aud", "exp", "sub"]);
    validation.leeway = LEEWAY_SECONDS;
    validation.validate_nbf = true;
    if let Some(issuer) = issuer {
        validation.set_issuer(&[issuer]);
        validation.required_spec_claims.insert("iss".to_owned());
    }
    let refuse = |error: jsonwebtoken::errors::Error| match error.kind() {
        ErrorKind::ExpiredSignature => {
            Code::TOKEN_EXPIRED.because("ask the login service for a new token")
        }
        ErrorKind::InvalidAudience => {
            Code::BAD_TOKEN.because(format!("the aud claim must be {audience:?}"))
        }
        ErrorKind::InvalidIssuer => Code::BAD_TOKEN
            .because(format!("the iss claim must be {:?}", issuer.unwrap_or_default())),
        ErrorKind::InvalidSignature => Code::BAD_TOKEN
            .because("the token's signature is wrong: it was changed, or signed with another key"),
        ErrorKind::ImmatureSignature => {
            Code::BAD_TOKEN.because("the token is not valid yet: its nbf claim is in the future")
        }
        ErrorKind::MissingRequiredClaim(claim) => {
            Code::BAD_TOKEN.because(format!("the token has no {claim} claim of the right type"))
        }
        ErrorKind::InvalidClaimFormat(claim) => {
            Code::BAD_TOKEN.because(format!("the token's {claim} claim is of the wrong type"))
        }
        _ => malformed(),
    };
    Ok(Claims(jsonwebtoken::decode(token, key, &validation).map_err(refuse)?.claims))
}

fn malformed() -> Refusal {
    Code::BAD_TOKEN
        .because("this is not a whole token: a JWT has three parts with dots between them")
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn verify(verifier: &Verifier, token: &str) -> Result<Identity, Refusal> {
        verifier.verify(token).now_or_never().unwrap().map(|verified| verified.identity)
    }

    fn code(verifier: &Verifier, token: &str) -> Code {
        Code(verify(verifier, token).unwrap_err().code)
    }

    #[test]
    fn only_a_fresh_token_under_the_right_secret_passes() {
        let secret = Secret::random();
        let verifier = Verifier::new(Some(&secret), false);
        let ada = Identity { account: "ada".into(), game_master: true };
        let minute = Duration::from_secs(60);
        assert_eq!(verify(&verifier, &ada.sign(&secret, minute)), Ok(ada.clone()));
        assert_eq!(code(&verifier, &ada.sign(&Secret::random(), minute)), Code::BAD_TOKEN);
        assert_eq!(code(&verifier, &ada.sign_until(&secret, 1000)), Code::TOKEN_EXPIRED);
        assert_eq!(code(&verifier, &ada.guest_token()), Code::BAD_TOKEN);
        assert_eq!(code(&verifier, ""), Code::BAD_TOKEN);
    }

    #[test]
    fn a_bad_token_is_refused_with_its_cause_in_plain_words() {
        let secret = Secret::random();
        let verifier = Verifier::new(Some(&secret), false);
        let ada = Identity { account: "ada".into(), game_master: true };
        let whole = ada.sign(&secret, Duration::from_secs(60));
        for (token, cause) in [
            ("hunter2", "not a whole token"),
            ("a.b.c", "not a whole token"),
            (&whole[..whole.len() / 2], "not a whole token"),
            (&ada.sign(&Secret::random(), Duration::from_secs(60)), "signed with another key"),
        ] {
            let detail = verify(&verifier, token).unwrap_err().detail;
            assert!(detail.contains(cause), "{token}: {detail}");
        }
    }

    #[test]
    fn guests_get_accounts_of_their_own() {
        let verifier = Verifier::new(None, true);
        assert_eq!(
            verify(&verifier, "guest:ada"),
            Ok(Identity { account: "guest:ada".into(), game_master: false })
        );
        assert!(verify(&verifier, "gm:ada").unwrap().game_master);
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
        assert!(verify(&verifier, &token(128, now + 600)).is_ok());
        for bytes in [0, 129] {
            assert_eq!(code(&verifier, &token(bytes, now + 600)), Code::BAD_TOKEN);
        }
        assert_eq!(code(&verifier, &token(1, now - 6)), Code::TOKEN_EXPIRED);
    }
}
