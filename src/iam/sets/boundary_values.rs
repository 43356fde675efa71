//! Numbers, dates and addresses to try. Tests of these types change their answer only at a bound,
//! so each bound and its neighbours stand for all values.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use jiff::Timestamp;

use crate::iam::policy::Operand;
use crate::iam::policy::operand::Decimal;

const SECOND: i128 = 1_000_000_000;

/// The values to try against `bounds`, the most ordinary first. `None` if one is too large.
pub fn around<'a>(bounds: impl Iterator<Item = &'a Operand> + Clone) -> Option<Vec<String>> {
    let decimals = bounds.clone().filter_map(|bound| match bound {
        Operand::Number(number) => Some(number.fraction.len()),
        _ => None,
    });
    let places = decimals.max().unwrap_or(0) + 1;
    let (mut ordinary, mut close) = (Vec::new(), Vec::new());
    for bound in bounds {
        match bound {
            Operand::Number(number) => {
                let (at, one) = (scaled(number, places)?, 10_i128.checked_pow(places as u32)?);
                let near = |offset| Some(decimal(at.checked_add(offset)?, places));
                ordinary.extend([near(0)?, near(one)?, near(-one)?]);
                close.extend([near(1)?, near(-1)?]);
            }
            Operand::Instant(at) => {
                let near = |offset| Some(Timestamp::from_nanosecond(at + offset).ok()?.to_string());
                ordinary.extend([near(0)?, near(SECOND)?, near(-SECOND)?]);
                close.extend([near(1)?, near(-1)?]);
            }
            Operand::Network(network) => {
                ordinary.extend(["203.0.113.10".to_owned()]);
                ordinary.extend(addresses(network).iter().map(IpAddr::to_string));
                close.push("2001:db8::10".to_owned());
            }
            _ => {}
        }
    }
    // With no valid bound, a negated test still tells its own type from others.
    close.extend(["0".to_owned(), "203.0.113.10".to_owned()]);
    ordinary.extend(close);
    Some(ordinary)
}

fn scaled(number: &Decimal, places: usize) -> Option<i128> {
    let sign = if number.negative { "-" } else { "" };
    let padding = "0".repeat(places - number.fraction.len());
    format!("{sign}{}{}{padding}", number.whole, number.fraction).parse().ok()
}

fn decimal(scaled: i128, places: usize) -> String {
    let digits = format!("{:0>1$}", scaled.unsigned_abs(), places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let (sign, fraction) = (if scaled < 0 { "-" } else { "" }, fraction.trim_end_matches('0'));
    format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." })
}

/// A range's ends, and the addresses beside them.
fn addresses(network: &IpNet) -> [IpAddr; 5] {
    let moved = |address, by: i8| match address {
        IpAddr::V4(v4) => Ipv4Addr::from(v4.to_bits().wrapping_add_signed(by.into())).into(),
        IpAddr::V6(v6) => Ipv6Addr::from(v6.to_bits().wrapping_add_signed(by.into())).into(),
    };
    let (first, last) = (network.network(), network.broadcast());
    [moved(first, 1), first, last, moved(last, 1), moved(first, -1)]
}
