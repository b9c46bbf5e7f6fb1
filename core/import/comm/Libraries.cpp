#include "core/import/comm/Libraries.h"

#include "core/base/Text.h"

namespace tracemend {
namespace {

using enum CommType;

// To know another library, add its lines here. The first line that matches counts.

constexpr KnownKernel kernels[] = {
    // NCCL and its ports. `SendRecv` and `Generic` kernels serve several collectives.
    {"nccl*Kernel_AllReduce*", AllReduce},
    {"nccl*Kernel_AllGather*", AllGather},
    {"nccl*Kernel_ReduceScatter*", ReduceScatter},
    {"nccl*Kernel_Reduce*", Reduce},
    {"nccl*Kernel_Broadcast*", Broadcast},
    {"ncclKernel*", Unknown},
    {"nccl*DevKernel*", Unknown},
    {"rccl*", Unknown},
    {"hccl::*", Unknown},
    {"hcom_allReduce*", AllReduce},
    {"hcom_allGather*", AllGather},
    {"hcom_reduceScatter*", ReduceScatter},
    {"hcom_all[tT]o[aA]ll*", AllToAll},
    {"hcom_broadcast*", Broadcast},
    {"hcom_*", Unknown},
    {"*nccl_ep::*::dispatch", AllToAll},
    {"*nccl_ep::*::combine", AllToAll},
    // MSCCL and MSCCL++.
    {"mscclKernel*", Unknown},
    {"MSCCLKernel*", Unknown},
    {"*mscclpp::*allreduce*", AllReduce},
    {"*mscclpp::*allgather*", AllGather},
    {"*mscclpp::executionKernel", Unknown},
    {"allreduceAllPairs*", AllReduce},
    {"allreduce[0-9]*", AllReduce},
    {"allgather[0-9]*", AllGather},
    // PyTorch's symmetric memory.
    {"*multimem_all_reduce_kernel*", AllReduce},
    {"*_shot_all_reduce_kernel*", AllReduce},
    {"*multimem_all_gather_kernel*", AllGather},
    {"*multimem_one_shot_reduce_kernel*", Reduce},
    {.pattern = "*symmetric_memory::barrier_kernel", .movesData = false},
    {"*nvshmem_extension::allToAllV*", AllToAll},
    {.pattern = "*nvshmem_extension::exchangeSplitAndOffset*", .movesData = false},
    {"*nvshmem_extension::tile_reduce_kernel", Reduce},
    {"*nccl_extension::reduce_scatter_offset*", ReduceScatter},
    // vLLM, SGLang and aiter. In aiter, `reduce_scatter_cross_device_store` is the transfer of a fused all-reduce.
    {"*cross_device_reduce_*", AllReduce},
    {"*quickreduce*allreduce_*", AllReduce},
    {"*all_reduce_one_shot_*kernel", AllReduce},
    {"*sglang::*all_reduce_*kernel", AllReduce},
    {"*allreduce_LL_*", AllReduce},
    {"*aiter*reduce_scatter_cross_device_store*", AllReduce},
    {"*aiter*allReduceQuant*", AllReduce},
    {"*aiter*allgather_*", AllGather},
    {"*aiter*reduce_scatter_*", ReduceScatter},
    // FlashInfer and TensorRT-LLM.
    {"*allreduce_fusion_kernel*", AllReduce},
    {"*shotAllreduce*Kernel", AllReduce},
    {"*twoshot_allreduce_kernel", AllReduce},
    {"*ShotAllReduceKernel", AllReduce},
    {"*moeAllToAllKernel", AllToAll},
    {"*moeA2ADispatchKernel", AllToAll},
    {"*moeA2ACombineKernel", AllToAll},
    {.pattern = "*moeA2A*", .movesData = false},
    {.pattern = "*lamport_initialize_kernel", .movesData = false},
    // DeepEP. Its other kernels exchange counts or lay out tokens.
    {"*deep_ep::*::dispatch", AllToAll},
    {"*deep_ep::*::combine", AllToAll},
    {"*deep_ep::*::dispatch_impl", AllToAll},
    {"*deep_ep::*::combine_impl", AllToAll},
    {"*deep_ep::*::hybrid_dispatch_impl", AllToAll},
    {"*deep_ep::*::hybrid_combine_impl", AllToAll},
    {"*deep_ep::*::pp_send_impl", Send},
    {"*deep_ep::*::pp_recv_impl", Recv},
    {.pattern = "*deep_ep::*", .movesData = false},
    // NVSHMEM.
    {"alltoall_on_stream_kernel*", AllToAll},
    {"broadcast_on_stream_kernel*", Broadcast},
    {"fcollect_on_stream_kernel*", AllGather},
    {"rdxn_on_stream_kernel*", AllReduce},
    {"reducescatter_on_stream_kernel*", ReduceScatter},
    {"barrier_on_stream_kernel*", Barrier},
    {"nvshmemi_proxy_rma_*", Unknown},
    {.pattern = "nvshmemi_*", .movesData = false},
    // oneCCL.
    {"*oneccl_allreduce*", AllReduce},
    {"*oneccl_alltoall*", AllToAll},
    {"*oneccl_allgather*", AllGather},
    {"*oneccl_reduce_scatter*", ReduceScatter},
    {.pattern = "*oneccl_invoke_barrier*", .movesData = false},
    {.pattern = "*oneccl_kernel_memcpy*", .movesData = false},
    {"*oneccl_*", Unknown},
    {"Allreduce*[kK]ernel*", AllReduce},
    {"Allgather*[kK]ernel*", AllGather},
    {"Reduce_scatter*kernel*", ReduceScatter},
    // TransformerEngine's user buffers.
    {"*userbuffers_fp16_sum_inplace_gpu_*_rs*", ReduceScatter},
    {"*userbuffers_fp16_sum_inplace_gpu_*_ag*", AllGather},
    {"*userbuffers_fp16_sum_inplace_gpu_*", AllReduce},
    {"kuserbuffers_pushsend", Send},
    {"kuserbuffers_p*recv", Recv},
    {"kuserbuffers_p*send*", Unknown},
};

constexpr KnownOperator operators[] = {
    // Functional collectives.
    {"_c10d_functional*::all_reduce*", AllReduce, 0, 2},
    {"_c10d_functional*::all_gather_into_tensor*", AllGather, 0, 2},
    {"_c10d_functional*::reduce_scatter_tensor*", ReduceScatter, 0, 3},
    {"_c10d_functional*::all_to_all_single", AllToAll, 0, 3},
    {"_c10d_functional*::broadcast*", Broadcast, 0, 2},
    {"_dtensor::shard_dim_alltoall", AllToAll, 0, 3},
    // PyTorch's symmetric memory. A fused reduce-scatter sends a product, which is no argument.
    {"symm_mem::one_shot_all_reduce_copy*", AllReduce, 1, 3},
    {"symm_mem::*all_reduce*", AllReduce, 0, 2},
    {"symm_mem::fused_all_gather_matmul", AllGather, 0, 3},
    {"symm_mem::fused_all_gather_scaled_matmul", AllGather, 0, 5},
    {"symm_mem::fused_matmul_reduce_scatter", ReduceScatter, -1, 4},
    {"*::*fused_scaled_matmul_reduce_scatter", ReduceScatter, -1, 7},
    {"symm_mem::*all_gather*", AllGather, 0, 1},
    {"symm_mem::reduce_scatter_out", ReduceScatter, 0, 1},
    {"symm_mem::*reduce_scatter*", ReduceScatter, 0, 2},
    {"symm_mem::nvshmem_all_to_all", AllToAll, 0, 2},
    {"symm_mem::*all_to_all*", AllToAll, 0, 4},
    {"symm_mem::nvshmem_broadcast", Broadcast, 0, 2},
    {"symm_mem::multimem_one_shot_reduce_out", Reduce, 0, 3},
    {"symm_mem::*tile_reduce", Reduce, 0, 3},
    // vLLM, SGLang, aiter and TensorRT-LLM. Their groups have names of their own, which the traces do not list.
    {"vllm::all_reduce*", AllReduce},
    {"vllm::flashinfer_*allreduce*", AllReduce},
    {"_C_custom_ar::*all_reduce", AllReduce},
    {"sglang::*place_all_reduce", AllReduce},
    {"sglang::flashinfer_allreduce*", AllReduce},
    {"sglang::reg_all_gather_into_tensor", AllGather, 1},
    {"sglang::reg_reduce_scatter_tensor", ReduceScatter, 1},
    {"sglang::reg_all_to_all_single", AllToAll, 1},
    {"sgl_kernel::*all_reduce*", AllReduce},
    {"sgl_kernel::mscclpp_allreduce", AllReduce},
    {"aiter::fused_*allreduce*", AllReduce},
    {"aiter::all_gather_*reg", AllGather},
    {"trtllm::moe_allreduce", AllReduce, 5},
    {"trtllm::*allreduce*", AllReduce},
    {"trtllm::allgather*", AllGather},
    {"trtllm::reducescatter*", ReduceScatter},
    {"trtllm::moe_a2a_dispatch", AllToAll, 1},
    {"trtllm::moe_a2a_combine", AllToAll},
    // Any library whose operator has the plain name of a collective.
    {"*::all_reduce", AllReduce},
    {"*::all_reduce_", AllReduce},
    {"*::allreduce", AllReduce},
    {"*::all_gather", AllGather},
    {"*::allgather", AllGather},
    {"*::reduce_scatter", ReduceScatter},
    {"*::all_to_all", AllToAll},
    {"*::alltoall", AllToAll},
};

template <typename Known>
const Known* findIn(std::span<const Known> table, std::string_view name)
{
    const auto found = std::ranges::find_if(table, [&](const Known& known) { return matches(known.pattern, name); });
    return found == table.end() ? nullptr : &*found;
}

} // namespace

std::string functionOf(std::string_view name)
{
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    std::string function(name.starts_with("void ") ? name.substr(5) : name);
    for (std::size_t at = function.find(anonymous); at != npos; at = function.find(anonymous, at))
        function.erase(at, anonymous.size());
    return function.substr(0, function.find_first_of("<( "));
}

bool sendsItsInput(std::string_view kernel)
{
    return !contains(lowerCase(functionOf(kernel)), "dispatch");
}

const KnownKernel* findKernel(std::string_view name)
{
    // Inductor names a kernel after the operators that it fused, but the kernel itself is local.
    return name.starts_with("triton_") ? nullptr : findIn<KnownKernel>(kernels, functionOf(name));
}

const KnownOperator* findOperator(std::string_view name)
{
    const bool possible = contains(name, "::") && !name.starts_with("aten::") && !name.starts_with("c10d::");
    return possible ? findIn<KnownOperator>(operators, name) : nullptr;
}

} // namespace tracemend
