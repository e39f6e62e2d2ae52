"""Loads a block with ctypes alone and runs it: host.py LIBRARY OUTPUT_DIR"""

import ctypes as c
import os
import sys


class Param(c.Structure):
    _fields_ = (("name", c.c_char_p), ("value", c.c_char_p))


class Request(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("output_dir", c.c_char_p),
        ("inputs", c.c_void_p),
        ("input_count", c.c_size_t),
        ("params", c.POINTER(Param)),
        ("param_count", c.c_size_t),
        ("host", c.c_void_p),
    )


class FunctionBlock(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("abi_major", c.c_uint16),
        ("abi_minor", c.c_uint16),
        ("describe", c.CFUNCTYPE(c.c_char_p)),
        ("manifest", c.CFUNCTYPE(c.c_char_p)),
        ("run", c.CFUNCTYPE(c.c_int32, c.POINTER(Request))),
        ("get_extension", c.c_void_p),
    )


entry = c.CDLL(os.path.abspath(sys.argv[1])).fgdb_function_block_v1
entry.restype = c.POINTER(FunctionBlock)
block = entry().contents
if block.abi_major != 1:
    sys.exit("the block has another ABI")
print(block.describe().decode())

params = (Param * 1)(Param(b"seed", b"42"))
request = Request(c.sizeof(Request), sys.argv[2].encode(), params=params, param_count=len(params))
sys.exit(1 if block.run(c.byref(request)) else 0)
