//! Functions on address ranges, and the AWS provider's functions on ARNs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::{Call, Function};
use crate::input::terraform::aws;
use crate::input::terraform::value::{Evaluated, text};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "cidrhost" => host,
        "cidrsubnet" => subnet,
        "cidrnetmask" => |call| Ok(call.string(&network(call)?.netmask().to_string())),
        "provider::aws::arn_build" => |call| {
            let fields = (0..5).map(|index| call.text(index)).collect::<Evaluated<Vec<_>>>()?;
            Ok(call.string(&format!("arn:{}", fields.join(":"))))
        },
        "provider::aws::arn_parse" => |call| aws::arn_fields(call.argument(0)?, "account_id"),
        "provider::aws::trim_iam_role_path" => trim_role_path,
        _ => return None,
    })
}

fn network(call: &Call<'_>) -> Evaluated<IpNet> {
    let network = call.exact(0)?.parse::<IpNet>();
    Ok(network.map_err(|_| call.error("takes a range such as `10.0.0.0/16`"))?.trunc())
}

fn offset(network: IpNet, by: u128) -> IpAddr {
    match network.addr() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() | by as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() | by).into(),
    }
}

fn host(call: &Call<'_>) -> Evaluated {
    let (network, number) = (network(call)?, call.integer(1)?);
    let bits = u32::from(network.max_prefix_len() - network.prefix_len());
    let last = 1u128.checked_shl(bits).map_or(u128::MAX, |size| size - 1);
    let from_end = || last.checked_sub(u128::from(number.unsigned_abs()) - 1);
    let position = u128::try_from(number).ok().or_else(from_end).filter(|&at| at <= last);
    let position = position.ok_or_else(|| call.error("reaches outside the range"))?;
    Ok(call.string(&offset(network, position).to_string()))
}

fn subnet(call: &Call<'_>) -> Evaluated {
    let (network, extra, number) = (network(call)?, call.size(1)?, call.size(2)? as u128);
    let length = usize::from(network.prefix_len()).saturating_add(extra);
    let fits = number.checked_shr(extra as u32).unwrap_or(0) == 0;
    let bits = usize::from(network.max_prefix_len()).checked_sub(length).filter(|_| fits);
    let bits = bits.ok_or_else(|| call.error("reaches outside the range"))?;
    let first = offset(network, number.checked_shl(bits as u32).unwrap_or(0));
    Ok(call.string(&format!("{first}/{length}")))
}

fn trim_role_path(call: &Call<'_>) -> Evaluated {
    let arn = call.text(0)?;
    let parts = arn.split_once(":role/").zip(arn.rsplit('/').next());
    match parts.filter(|(_, name)| !text::may_hide(name, "/")) {
        Some(((start, _), name)) => Ok(call.string(&format!("{start}:role/{name}"))),
        None => call.exact(0).and(Err(call.error("takes a role's ARN"))),
    }
}
