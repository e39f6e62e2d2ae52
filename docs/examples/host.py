"""Loads a block with ctypes alone and runs it: host.py LIBRARY OUTPUT_DIR [-i INPUT_DIR]..."""

import argparse
import ctypes
import json
import os
import re
import sys


class Param(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("value", ctypes.c_char_p))


class Request(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("output_dir", ctypes.c_char_p),
        ("inputs", ctypes.POINTER(ctypes.c_char_p)),
        ("input_count", ctypes.c_size_t),
        ("params", ctypes.POINTER(Param)),
        ("param_count", ctypes.c_size_t),
        ("host", ctypes.c_void_p),
    )


class FunctionBlock(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("abi_major", ctypes.c_uint16),
        ("abi_minor", ctypes.c_uint16),
        ("describe", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("manifest", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("run", ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(Request))),
        ("get_extension", ctypes.c_void_p),
    )


parser = argparse.ArgumentParser()
parser.add_argument("library")
parser.add_argument("output")
parser.add_argument("-i", dest="inputs", action="append", default=[])
args = parser.parse_args()

library = ctypes.CDLL(os.path.abspath(args.library))
entry = library.fgdb_function_block_v1
entry.restype = ctypes.POINTER(FunctionBlock)
block = entry().contents
if block.abi_major != 1:
    sys.exit("the block has another ABI")
notation = block.describe().decode()
print(notation)

# A block may read as many inputs as it names, without looking at the count.
taken = len(re.findall(r"[^\s,)]+", notation.partition("(")[2]))
if len(args.inputs) != taken:
    sys.exit(f"error: the block takes {taken} input(s), not {len(args.inputs)}")
inputs = [folder.encode() for folder in args.inputs]
declared = [parameter["name"] for parameter in json.loads(block.manifest())["parameters"]]
params = [Param(name=b"seed", value=b"42")] if "seed" in declared else []

os.makedirs(args.output, exist_ok=True)
# Multiplying a ctypes type by a length gives an array type. The field that is left out is zero: there is no host.
request = Request(
    struct_size=ctypes.sizeof(Request),
    output_dir=args.output.encode(),
    inputs=(ctypes.c_char_p * len(inputs))(*inputs),
    input_count=len(inputs),
    params=(Param * len(params))(*params),
    param_count=len(params),
)
status = block.run(ctypes.byref(request))
if status != 0:
    sys.exit(f"error: the block failed with status {status}")
