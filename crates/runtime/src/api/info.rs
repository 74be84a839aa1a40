//! Info objects.

use super::arguments::natural;
use crate::abi::*;
use crate::objects::Info;
use crate::rank::{Rank, Result, ensure, error};

fn key_of<'a>(key: Text) -> Result<&'a [u8]> {
    let key = key.stripped().bytes().map_err(|_| error!(MPI_ERR_INFO_KEY, "the key is null"))?;
    let length = key.len();
    ensure!(
        (1..=MPI_MAX_INFO_KEY).contains(&length),
        MPI_ERR_INFO_KEY,
        "the key has {length} bytes"
    );
    Ok(key)
}

fn value_of(rank: &Rank, info: InfoHandle, key: Text, flag: OutFlag) -> Result<Option<Vec<u8>>> {
    let key = key_of(key)?;
    let value = rank.read_info(info, |info| info.get(key).map(<[u8]>::to_vec))?;
    flag.set(value.is_some());
    Ok(value)
}

pub fn info_create(rank: &Rank, info: Out<InfoHandle>) -> Result {
    info.set(rank.info_handle(Info::default())?);
    Ok(())
}

pub fn info_create_env(rank: &Rank, info: Out<InfoHandle>) -> Result {
    info_dup(rank, MPI_INFO_ENV, info)
}

pub fn info_dup(rank: &Rank, info: InfoHandle, copy: Out<InfoHandle>) -> Result {
    copy.set(rank.info_handle(rank.read_info(info, Info::clone)?)?);
    Ok(())
}

pub fn info_free(rank: &Rank, info: Out<InfoHandle>) -> Result {
    rank.extras().infos.remove(info.get())?;
    info.set(MPI_INFO_NULL);
    Ok(())
}

pub fn info_set(rank: &Rank, info: InfoHandle, key: Text, value: Text) -> Result {
    let (mut info, key) = (rank.extras().infos.borrow(info)?, key_of(key)?);
    let value =
        value.stripped().bytes().map_err(|_| error!(MPI_ERR_INFO_VALUE, "the value is null"))?;
    let length = value.len();
    ensure!(length <= MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE, "the value has {length} bytes");
    info.set(key, value);
    Ok(())
}

pub fn info_delete(rank: &Rank, info: InfoHandle, key: Text) -> Result {
    let deleted = rank.extras().infos.borrow(info)?.delete(key_of(key)?);
    ensure!(deleted, MPI_ERR_INFO_NOKEY, "there is no key `{}`", key.read()?);
    Ok(())
}

pub fn info_get(
    rank: &Rank,
    info: InfoHandle,
    key: Text,
    room: c_int,
    out: OutText,
    flag: OutFlag,
) -> Result {
    let room = natural(room, MPI_ERR_ARG, "the length")?;
    if let Some(value) = value_of(rank, info, key, flag)? {
        out.write(value, room)?;
    }
    Ok(())
}

pub fn info_get_string(
    rank: &Rank,
    info: InfoHandle,
    key: Text,
    length: Out<c_int>,
    out: OutText,
    flag: OutFlag,
) -> Result {
    value_of(rank, info, key, flag)?.map_or(Ok(()), |value| write_sized(&value, length, out))
}

/// `length` holds the room in `out`, which may be none, and gets the room that all of `text` needs.
pub(super) fn write_sized(text: &[u8], length: Out<c_int>, out: OutText) -> Result {
    let room = natural(length.get(), MPI_ERR_ARG, "the length")?;
    if room > 0 {
        out.write(text, room - out.terminator())?;
    }
    length.set((text.len() + out.terminator()) as c_int);
    Ok(())
}

pub fn info_get_valuelen(
    rank: &Rank,
    info: InfoHandle,
    key: Text,
    length: Out<c_int>,
    flag: OutFlag,
) -> Result {
    value_of(rank, info, key, flag)?.inspect(|value| length.set(value.len() as c_int));
    Ok(())
}

pub fn info_get_nkeys(rank: &Rank, info: InfoHandle, keys: Out<c_int>) -> Result {
    rank.read_info(info, |info| keys.set(info.iter().len() as c_int))
}

pub fn info_get_nthkey(rank: &Rank, info: InfoHandle, n: c_int, out: OutText) -> Result {
    let key = rank.read_info(info, |info| Some(info.iter().nth(n as usize)?.0.to_vec()))?;
    out.write(
        key.ok_or_else(|| error!(MPI_ERR_ARG, "there is no key number {n}"))?,
        MPI_MAX_INFO_KEY,
    )?;
    Ok(())
}
