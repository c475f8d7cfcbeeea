# Installs or upgrades Debrief on Windows. The work is one block, so a copy that is truncated runs nothing.
[CmdletBinding()] param(
  # The release to install.
  [string] $Version = 'latest',
  # The installation directory.
  [string] $BinDir = (Join-Path $HOME '.local\bin'),
  # The directory that contains a release's files, as a URL or a path.
  [string] $BaseUrl
)
& {
  $ErrorActionPreference = 'Stop'
  # Drawing the progress bar makes a download many times slower in Windows PowerShell.
  $ProgressPreference = 'SilentlyContinue'

  # Packaging sets this to the releases URL of the repository that publishes the script.
  $published=''
  $archive = 'debrief-windows-x86_64.tar.gz'
  $requestedVersion = $Version -replace '^v'

  function Get-BaseUrl {
    if ($BaseUrl) { return $BaseUrl.TrimEnd('/') }
    $releases = if ($env:DEBRIEF_RELEASES) { $env:DEBRIEF_RELEASES } else { $published }
    if (-not $releases) { throw 'This copy of the script belongs to no published release; pass -BaseUrl' }
    if ($requestedVersion -eq 'latest') { "$releases/latest/download" } else { "$releases/download/v$requestedVersion" }
  }

  function Get-ReleaseFile($name) {
    $path = Join-Path $tempDir $name
    try {
      if ($base -notmatch '^https?://') { return Copy-Item -LiteralPath "$base/$name" -Destination $path }
      # Not -OutFile, which in Windows PowerShell takes brackets in a path for a pattern.
      [IO.File]::WriteAllBytes($path, (Invoke-WebRequest -UseBasicParsing "$base/$name").RawContentStream.ToArray())
    } catch {
      throw "Cannot download $base/${name}: $($_.Exception.Message)"
    }
  }

  function Invoke-Program($failure, $program) {
    # Under Stop, Windows PowerShell throws at the first line on stderr.
    $ErrorActionPreference = 'Continue'
    $output = try { & $program @args 2>&1; $succeeded = $LASTEXITCODE -eq 0 } catch { $succeeded = $false; $_.Exception.Message }
    if (-not $succeeded) { throw "${failure}: $output" }
    "$output"
  }

  function Expand-Verified {
    Get-ReleaseFile SHA256SUMS
    $listed = @(Get-Content -LiteralPath (Join-Path $tempDir SHA256SUMS)) -like "*  $archive"
    if (-not $listed) { throw "$base/SHA256SUMS lists no $archive" }
    Get-ReleaseFile $archive
    $bytes = [IO.File]::ReadAllBytes((Join-Path $tempDir $archive))
    # Not Get-FileHash, which Windows PowerShell cannot load when PowerShell 7 is among its ancestors.
    $actual = [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($bytes)) -replace '-'
    if ($listed[0] -ne "$actual  $archive") {
      throw "The checksum of $archive is wrong, so the download is damaged; try again"
    }
    # Git's tar may come first on PATH, and takes a drive letter for a host.
    Push-Location -LiteralPath $tempDir
    try { $null = Invoke-Program "Cannot unpack $archive" tar '-xzf' $archive debrief.exe } finally { Pop-Location }
  }

  # Antivirus software holds a new program open for a moment after its first run.
  function Move-WithRetry($source, $destination) {
    foreach ($delayMs in 100, 200, 400, 800, 1600) {
      try { return [IO.File]::Move($source, $destination) } catch { Start-Sleep -Milliseconds $delayMs }
    }
    [IO.File]::Move($source, $destination)
  }

  # Windows lets a running program be renamed, but not replaced or deleted. A later run deletes what is left.
  function Install-Binary($new) {
    $old = "$target.$([Guid]::NewGuid()).old"
    if ([IO.File]::Exists($target)) { Move-WithRetry $target $old }
    try { Move-WithRetry $new $target } catch {
      if ([IO.File]::Exists($old)) { Move-WithRetry $old $target }
      throw "Cannot replace ${target}: $($_.Exception.Message)"
    }
    Get-ChildItem -LiteralPath $bin -Filter 'debrief.exe.*.old' | Remove-Item -ErrorAction SilentlyContinue
  }

  function Write-NextSteps($output) {
    "Installed $output at $target"
    $found = @(Get-Command debrief.exe -ErrorAction SilentlyContinue)[0].Source
    if (-not $found) { "To put it on PATH, add $bin to Path in your account's environment variables." }
    elseif ($found -ne $target) { "Note: $found comes first on PATH." }
    $program = if ($found -eq $target) { 'debrief' } else { "& '$($target -replace "'", "''")'" }
    "Next, in a project that does not have its hooks yet, run: $program init"
  }

  $tempDir = $null
  try {
    $base = Get-BaseUrl
    # The first is set for a 32-bit PowerShell on a 64-bit system. Windows on Arm emulates x64.
    $machine = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
    if ($machine -notin 'AMD64', 'ARM64') { throw 'This script is for 64-bit Windows; elsewhere, run install.sh' }
    if (-not (Get-Command tar -ErrorAction SilentlyContinue)) { throw 'Cannot install without tar on PATH' }

    $bin = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($BinDir)
    $target = Join-Path $bin debrief.exe
    try { $tempDir = [IO.Directory]::CreateDirectory((Join-Path $bin ".debrief-install.$([Guid]::NewGuid())")).FullName }
    catch { throw "Cannot write to $bin; choose another directory with -BinDir" }

    Expand-Verified
    $new = Join-Path $tempDir debrief.exe
    $output = Invoke-Program 'The new binary does not run here' $new '--version'
    if ($output -notlike $(if ($requestedVersion -eq 'latest') { 'debrief *' } else { "debrief $requestedVersion *" })) {
      throw "Cannot verify the new binary: expected Debrief $requestedVersion, got $output"
    }
    Install-Binary $new
    Write-NextSteps $output
  } catch {
    $line = "install.ps1: $(($_.Exception.Message -split '\r?\n')[0])"
    # Run from a pipe rather than a file, exit would close the user's own shell.
    if (-not $PSCommandPath) { throw $line }
    [Console]::Error.WriteLine($line)
    exit 1
  } finally {
    if ($tempDir) { Remove-Item -LiteralPath $tempDir -Recurse -Force -ErrorAction SilentlyContinue }
  }
}
