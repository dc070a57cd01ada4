use bstr::ByteSlice;

use super::*;

fn split(line: &str) -> (&[u8], &[u8]) {
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    (mnemonic.as_bytes(), operands.as_bytes())
}

fn respeller(processor: &str, written_for: Option<&str>, read_by: &str) -> Respeller {
    Respeller::new(
        Processor::find(processor).unwrap(),
        written_for.map(|release| release.parse().unwrap()),
        read_by.parse().unwrap(),
    )
}

/// The new line, or what else became of it.
fn describe(respelling: Respelling, line: &str) -> String {
    let (mnemonic, operands) = split(line);
    match respelling {
        Respelling::Unchanged => "unchanged".to_owned(),
        Respelling::Changed(change) => change.apply(mnemonic, operands).as_bstr().to_string(),
        Respelling::NoCounterpart(row) => format!("no counterpart: {}", row.name),
        Respelling::Blocked(_, obstacle) => format!("{obstacle:?}"),
    }
}

/// Each line of `cases` is an instruction, `=>`, and what becomes of it.
#[track_caller]
fn check(respeller: &Respeller, cases: &str) {
    for case in cases.trim().lines() {
        let (line, expected) = case.split_once("=>").unwrap();
        let line = line.trim();
        let (mnemonic, operands) = split(line);
        let outcome = describe(respeller.respell(mnemonic, operands), line);
        assert_eq!(outcome, expected.trim(), "{line}");
    }
}

#[test]
fn a_rename_keeps_the_suffix_and_the_case() {
    check(
        &respeller("gfx803", None, "22"),
        "v_add_i32 v1, vcc, v2, v3                 => v_add_u32 v1, vcc, v2, v3
         v_subrev_i32_e64 v1, s[4:5], v2, s8       => v_subrev_u32_e64 v1, s[4:5], v2, s8
         v_sub_i32_dpp v1, vcc, v2, v2 row_shr:1   => v_sub_u32_dpp v1, vcc, v2, v2 row_shr:1
         V_ADD_I32_SDWA v1, vcc, v2, v3            => V_ADD_U32_SDWA v1, vcc, v2, v3
         v_add_u32 v1, vcc, v2, v3                 => unchanged
         v_add_i32x v1, vcc, v2, v3                => unchanged",
    );
}

#[test]
fn a_carry_operand_tells_the_old_addition_from_the_new() {
    check(
        &respeller("gfx900", None, "22"),
        "v_add_u32 v1, vcc, v2, v3                 => v_add_co_u32 v1, vcc, v2, v3
         v_add_i32 v[x] vcc -1 v[x + 1]            => v_add_co_u32 v[x] vcc -1 v[x + 1]
         v_sub_u32 v1, s[sp:sp+1], 4 * n, v3 clamp => v_sub_co_u32 v1, s[sp:sp+1], 4 * n, v3 clamp
         v_add_u32 v1, s[a:b], (n) - 1, v3         => v_add_co_u32 v1, s[a:b], (n) - 1, v3
         v_add_u32 v1, [s4, s5], sext(v2), v3      => v_add_co_u32 v1, [s4, s5], sext(v2), v3
         v_addc_u32 v1, vcc, 0, v3, vcc            => v_addc_co_u32 v1, vcc, 0, v3, vcc
         v_add_u32 v1, v2, v3                      => unchanged
         v_add_u32 v1, s[a:b], v3 clamp            => unchanged
         v_add_u32 v1, vcc_lo, v3                  => unchanged
         v_add_u32 v1, v2, v3 row_mirror           => unchanged
         v_add_i32 v1, s2, v3 // vcc, v4           => unchanged",
    );
}

#[test]
fn an_address_beside_a_scalar_base_is_narrowed() {
    check(
        &respeller("gfx906", None, "14"),
        "global_load_dword v0, v[2:3], s[0:1]                 => global_load_dword v0, v2, s[0:1]
         global_load_dwordx2 v[0:1],v[b+1:b+2],s[p:p+1] glc   => global_load_dwordx2 v[0:1],v[b+1],s[p:p+1] glc
         global_load_ubyte v0  [v2,v3]  s[0:1], offset:-4     => global_load_ubyte v0  v2  s[0:1], offset:-4
         global_load_dword v0, /* a */ v[ x : x + 1 ], vcc    => global_load_dword v0, /* a */ v[x], vcc
         global_load_dword v0, v[lo:hi], s[0:1]               => global_load_dword v0, v[lo], s[0:1]
         global_store_dwordx2 v[2:3], v[4:5], s[0:1] ; a      => global_store_dwordx2 v2, v[4:5], s[0:1] ; a
         global_atomic_add_x2 v[2:3], v[4:5], s[0:1]          => global_atomic_add_x2 v2, v[4:5], s[0:1]
         global_atomic_add_x2 v[0:1], v[2:3], v[4:5], s[0:1] glc => global_atomic_add_x2 v[0:1], v2, v[4:5], s[0:1] glc
         global_atomic_add_x2 v[0:1], v2, v[4:5], s[0:1] glc  => unchanged
         global_load_dword v0, v[x+1:x+1], s[0:1]             => unchanged
         global_load_dword v0, v[2:4], s[0:1]                 => unchanged
         global_load_dword v0, v[2:3], off                    => unchanged
         global_load_dword v0, v[2:3] offset:4                => global_load_dword v0, v[2:3], off offset:4",
    );
}

#[test]
fn buffer_loads_lose_or_gain_a_register() {
    check(
        &respeller("gfx900", None, "22"),
        "buffer_load_dword v1, v0, s[4:7], 0 offen lds        => buffer_load_dword v0, s[4:7], 0 offen lds
         buffer_load_ubyte v[d]  off s[4:7] s2 lds offset:4   => buffer_load_ubyte off s[4:7] s2 lds offset:4
         buffer_load_dword v0, s[4:7], 0 offen lds            => unchanged
         buffer_load_dword v1, v0, s[4:7], lds_base offen     => unchanged
         buffer_load_dword v010, off, s[4:7], 0 tfe           => buffer_load_dword v[10:11], off, s[4:7], 0 tfe
         buffer_load_dword v[d+2], off, s[4:7], 0 tfe         => buffer_load_dword v[d+2:d+3], off, s[4:7], 0 tfe
         buffer_load_dword v[a||b], off, s[4:7], 0 tfe        => buffer_load_dword v[a||b:(a||b)+1], off, s[4:7], 0 tfe
         buffer_load_dword v[1:2], off, s[4:7], 0 tfe         => unchanged
         buffer_load_dword v1, off, s[4:7], 0 notfe           => unchanged",
    );
}

#[test]
fn a_modifier_is_left_out_or_written_out() {
    check(
        &respeller("gfx700", None, "22"),
        "s_load_dword s0, s[4:5], 4 glc  => s_load_dword s0, s[4:5], 4
         s_load_dword s0, s[4:5], 4      => unchanged",
    );
    check(
        &respeller("gfx900", Some("5"), "22"),
        "v_mad_mix_f32 v0, v1, v2, v3                   => v_mad_mix_f32 v0, v1, v2, v3 op_sel_hi:[1,1,1]
         v_mad_mix_f32 v0, v1, v2, v3 clamp             => v_mad_mix_f32 v0, v1, v2, v3 op_sel_hi:[1,1,1] clamp
         v_mad_mix_f32 v0, v1, v2, v3 op_sel_hi:[0,1,0] => unchanged",
    );
}

#[test]
fn an_old_release_gets_its_own_spelling() {
    check(
        &respeller("gfx900", None, "14"),
        "buffer_load_dword v2, s[4:7], 0 offen lds            => buffer_load_dword v0, v2, s[4:7], 0 offen lds
         buffer_load_dword v1, v2, s[4:7], 0 offen lds        => unchanged
         buffer_load_dword v[d:d+1], off, s[4:7], 0 tfe       => buffer_load_dword v[d], off, s[4:7], 0 tfe",
    );
    check(
        &respeller("gfx900", None, "9"),
        "global_load_dword v0, v[x], s[0:1]  => global_load_dword v0, v[x:x+1], s[0:1]
         ds_read_addtid_b32 v1 offset:4      => ds_read_addtid_b32 v1, v0 offset:4
         v_mov_fed_b32 v0, v1                => unchanged",
    );
}

#[test]
fn a_name_that_changed_its_meaning_follows_the_sources_release() {
    for (written_for, read_by, expected) in [
        (Some("5"), "22", "v_mad_legacy_f16 v0, v1, v2, v3"),
        (Some("6"), "22", "unchanged"),
        (None, "22", "unchanged"),
        (Some("5"), "5", "unchanged"),
        (None, "5", "unchanged"),
        (Some("22"), "5", "no counterpart: legacy-16-bit"),
    ] {
        let case = format!("v_mad_f16 v0, v1, v2, v3 => {expected}");
        check(&respeller("gfx900", written_for, read_by), &case);
    }
}

#[test]
fn a_macros_body_is_rewritten_where_its_text_decides() {
    check(
        &respeller("gfx900", None, "22"),
        r"global_load_dword \d, v[\a:\a+1], s[\s:\s+1] \more       => global_load_dword \d, v[\a], s[\s:\s+1] \more
          global_load_dword v\d\(), v[\a\():\a\()+1], s[4:5]       => global_load_dword v\d\(), v[\a\()], s[4:5]
          buffer_load_dword v\d, v\a, s[4:7], \o offen tfe         => buffer_load_dword v[\d:\d+1], v\a, s[4:7], \o offen tfe
          v_add_u32 \d, vcc, \a, \b                                => v_add_co_u32 \d, vcc, \a, \b
          v_add_u32 \d, v1, \b                                     => unchanged
          global_load_dword \d, \a, off                            => unchanged
          buffer_load_dword v1, v2, s[4:7], \o offen               => unchanged
          buffer_load_dword v1, v2, s[4:7], 0 offen \more          => CannotTell
          global_load_dword v0, \address, s[0:1]                   => CannotTell
          global_load_dword v0, v[2:3], \base                      => CannotTell
          v_add_u32 \operands                                      => CannotTell
          v_add_u32 v0, s[a:b], v1 \more                           => CannotTell",
    );
}
