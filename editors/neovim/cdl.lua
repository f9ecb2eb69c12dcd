vim.filetype.add({ extension = { cdl = "cdl" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "cdl",
  callback = function()
    -- Neovim's own `cdl` syntax and indent files are for another language.
    vim.schedule(function() vim.cmd("setlocal syntax=OFF indentexpr=") end)
    vim.cmd([[setlocal expandtab shiftwidth=2 commentstring=#\ %s]])
    vim.lsp.start({ name = "cdl", cmd = { "cdl", "lsp" } })
  end,
})
